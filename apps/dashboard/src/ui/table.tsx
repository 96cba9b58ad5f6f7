import { useVirtualizer } from "@tanstack/react-virtual";
import { type KeyboardEvent, memo, type ReactElement, type ReactNode, useLayoutEffect, useRef } from "react";
import { assignSlots, type RowSlots } from "./row-slots.ts";
import { useColumnFit, useIsStacked } from "./use-column-fit.ts";
import { useFocusFallback } from "./use-focus-fallback.ts";
import { useKeptScroll } from "./use-kept-scroll.ts";

/** As `tr` in components.css. */
const ROW_HEIGHT_PX = 40;
/** Drawn beyond each edge, for a scroll that runs ahead of the script. */
const SPARE_ROWS = 6;

export type Column<Row> = {
  readonly title: string;
  /** Its usual width. A table that is much narrower than its columns shows each row as a block. */
  readonly widthRem: number;
  /** Its share of what the table has to spare. */
  readonly grow?: number;
  readonly numeric?: boolean;
  /** A component with state needs a key here, as its element may pass to another row. */
  readonly cell: (row: Row) => ReactNode;
};

type TableProps<Row> = {
  readonly label: string;
  readonly columns: readonly Column<Row>[];
  readonly rows: readonly Row[];
  readonly keyOf: (row: Row, index: number) => string;
  /** Names the filter that gave the rows, where there is one. */
  readonly view?: string;
};

/** Draws only the rows in view, so its cost does not grow with their number. */
export function Table<Row>({ label, columns, rows, keyOf, view }: TableProps<Row>): ReactElement {
  const scroller = useRef<HTMLElement>(null);
  const virtualizer = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT_PX,
    overscan: SPARE_ROWS,
  });
  const isStacked = useIsStacked(scroller, columns);
  useColumnFit(scroller, columns, isStacked || virtualizer.isScrolling);
  // Only stacked rows are measured, and their heights must not outlive the stacking.
  useLayoutEffect(() => (isStacked ? () => virtualizer.measure() : undefined), [isStacked, virtualizer]);
  useKeptScroll(scroller, label, view);
  const items = virtualizer.getVirtualItems();
  const shown = items.map(({ index }) => {
    const row = rows[index] as Row;
    return { id: keyOf(row, index), row, index };
  });
  const slots = useRef<RowSlots>(new Map());
  slots.current = assignSlots(
    slots.current,
    shown.map(({ id }) => id),
  );
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: A scrolling region must be reachable by keyboard.
    <section className="table" ref={scroller} tabIndex={0} aria-label={label} onKeyDown={moveFocus}>
      <table aria-label={label} aria-rowcount={rows.length + 1} className={isStacked ? "stacked" : undefined}>
        <thead>
          <tr>
            {columns.map(({ title, numeric }) => (
              <th key={title} className={numeric ? "numeric" : undefined}>
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody style={{ height: virtualizer.getTotalSize() }}>
          <tr aria-hidden className="spacer" style={{ height: items[0]?.start ?? 0 }} />
          {shown.map((place) => (
            <KeptRow
              key={slots.current.get(place.id)}
              columns={columns}
              measure={isStacked ? virtualizer.measureElement : undefined}
              {...place}
            />
          ))}
        </tbody>
      </table>
    </section>
  );
}

type RowProps<Row> = {
  readonly columns: readonly Column<Row>[];
  readonly id: string;
  readonly row: Row;
  readonly index: number;
  /** Given where rows differ in height. */
  readonly measure?: (element: Element | null) => void;
};

function TableRow<Row>({ columns, id, row, index, measure }: RowProps<Row>): ReactElement {
  const element = useRef<HTMLTableRowElement>(null);
  useFocusFallback(element, id);
  useLayoutEffect(() => measure?.(element.current), [measure, id, index]);
  return (
    <tr ref={element} data-index={index} aria-rowindex={index + 2}>
      {columns.map(({ title, numeric, cell }) => (
        <td key={title} data-title={title} className={numeric ? "numeric" : undefined}>
          {cell(row)}
        </td>
      ))}
    </tr>
  );
}

/** With `contain` in components.css, a scroll renders, lays out and paints only the rows that enter. */
const KeptRow = memo(TableRow) as typeof TableRow;

/** From a link or button in a row, the arrow keys go to the nearest one in a row above or below. */
function moveFocus(event: KeyboardEvent): void {
  const step = ({ ArrowDown: "nextElementSibling", ArrowUp: "previousElementSibling" } as const)[event.key];
  const from = event.target instanceof Element ? event.target.closest("tr") : null;
  if (!step || !from) return;
  for (let row = from[step]; row; row = row[step]) {
    const control = row.querySelector<HTMLElement>("a, button:enabled");
    if (!control) continue;
    event.preventDefault();
    control.focus();
    return;
  }
}

/** Text that may be cut short by its column. */
export function Note({ text }: { readonly text?: string }): ReactElement {
  return (
    <span className="muted" title={text}>
      {text}
    </span>
  );
}
