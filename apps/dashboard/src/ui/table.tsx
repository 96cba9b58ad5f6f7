import { useVirtualizer } from "@tanstack/react-virtual";
import { type KeyboardEvent, type ReactElement, type ReactNode, useRef } from "react";

/** As `tr` in components.css. */
const ROW_HEIGHT_PX = 40;

export type Column<Row> = {
  readonly title: string;
  /** A CSS width. Columns without one share what is left. */
  readonly width?: string;
  readonly numeric?: boolean;
  readonly cell: (row: Row) => ReactNode;
};

type TableProps<Row> = {
  readonly label: string;
  readonly columns: readonly Column<Row>[];
  readonly rows: readonly Row[];
  readonly keyOf: (row: Row, index: number) => string;
};

/** Draws only the rows in view, so its cost does not grow with their number. */
export function Table<Row>({ label, columns, rows, keyOf }: TableProps<Row>): ReactElement {
  const scroller = useRef<HTMLElement>(null);
  const virtualizer = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT_PX,
    overscan: 12,
  });
  const items = virtualizer.getVirtualItems();
  const belowPx = virtualizer.getTotalSize() - (items.at(-1)?.end ?? 0);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: A scrolling region must be reachable by keyboard.
    <section className="table" ref={scroller} tabIndex={0} aria-label={label} onKeyDown={moveFocus}>
      <table aria-rowcount={rows.length + 1}>
        <thead>
          <tr>
            {columns.map(({ title, width, numeric }) => (
              <th key={title} style={{ width }} className={numeric ? "numeric" : undefined}>
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          <tr className="spacer" style={{ height: items[0]?.start ?? 0 }} />
          {items.map(({ index }) => {
            const row = rows[index] as Row;
            return (
              <tr key={keyOf(row, index)} aria-rowindex={index + 2}>
                {columns.map(({ title, numeric, cell }) => (
                  <td key={title} className={numeric ? "numeric" : undefined}>
                    {cell(row)}
                  </td>
                ))}
              </tr>
            );
          })}
          <tr className="spacer" style={{ height: belowPx }} />
        </tbody>
      </table>
    </section>
  );
}

/** From a link or button in a row, the arrow keys go to the one in the row above or below. */
function moveFocus(event: KeyboardEvent): void {
  const row = event.target instanceof Element ? event.target.closest("tr") : null;
  const next = { ArrowDown: row?.nextElementSibling, ArrowUp: row?.previousElementSibling }[event.key];
  const control = next?.querySelector<HTMLElement>("a, button");
  if (!control) return;
  event.preventDefault();
  control.focus();
}

/** Text that may be cut short by its column. */
export function Note({ text }: { readonly text?: string }): ReactElement {
  return (
    <span className="muted" title={text}>
      {text}
    </span>
  );
}
