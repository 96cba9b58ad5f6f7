import { type RefObject, useLayoutEffect, useState } from "react";
import { columnWidths, fitsColumns, type Track } from "./column-widths.ts";

/** As the padding of `td` in components.css, and a pixel for rounding. */
const CELL_PADDING_PX = 25;

type Sized = { readonly widthRem: number; readonly grow?: number };

function tracksOf(columns: readonly Sized[]): Track[] {
  const remPx = Number.parseFloat(getComputedStyle(document.documentElement).fontSize);
  return columns.map(({ widthRem, grow }) => ({ basePx: widthRem * remPx, grow }));
}

/** The width of each column's widest cell, among the rows that are drawn, as if none were cut. */
function measureContent(table: HTMLTableElement): number[] {
  const range = document.createRange();
  const widths: number[] = [];
  for (const row of table.rows) {
    for (const cell of row.cells) {
      range.selectNodeContents(cell);
      const widthPx = range.getBoundingClientRect().width + CELL_PADDING_PX;
      widths[cell.cellIndex] = Math.max(widths[cell.cellIndex] ?? 0, widthPx);
    }
  }
  return widths;
}

/** Whether the table in `frame` is too narrow for its columns. It also renders its caller again on a resize. */
export function useIsStacked(frame: RefObject<HTMLElement | null>, columns: readonly Sized[]): boolean {
  const [room, setRoom] = useState<{ readonly widthPx: number; readonly tracks: readonly Track[] }>();
  const sizes = JSON.stringify(columns, ["widthRem", "grow"]);
  useLayoutEffect(() => {
    const element = frame.current;
    if (!element) return undefined;
    const read = (): void => setRoom({ widthPx: element.clientWidth, tracks: tracksOf(JSON.parse(sizes)) });
    const resizes = new ResizeObserver(read);
    resizes.observe(element);
    read();
    return () => resizes.disconnect();
  }, [frame, sizes]);
  return room !== undefined && !fitsColumns(room.tracks, room.widthPx);
}

/** Fits the columns to the rows that are drawn, after each render. Measuring forces a layout, so a scroll skips it. */
export function useColumnFit(
  frame: RefObject<HTMLElement | null>,
  columns: readonly Sized[],
  isSkipped: boolean,
): void {
  useLayoutEffect(() => {
    const table = frame.current?.querySelector("table");
    if (!table || isSkipped) return;
    const widths = columnWidths(tracksOf(columns), measureContent(table), table.clientWidth);
    table.style.setProperty("--columns", widths.map((widthPx) => `${Math.floor(widthPx)}px`).join(" "));
  });
}
