export type Track = {
  readonly basePx: number;
  /** Its share of what the table has to spare. A column without one starts from its base width on any screen. */
  readonly grow?: number;
};

/** Flexible columns may shrink to this share of their base width. */
const NARROWEST_SHARE = 0.6;

const sum = (amounts: readonly number[]): number => amounts.reduce((total, amount) => total + amount, 0);

/** The share of their base width that the flexible columns get. */
function flexibleShare(tracks: readonly Track[], widthPx: number): number {
  const baseOf = (flexible: boolean): number =>
    sum(tracks.filter(({ grow }) => Boolean(grow) === flexible).map(({ basePx }) => basePx));
  return (widthPx - baseOf(false)) / (baseOf(true) || 1);
}

/** Whether the columns fit side by side. Otherwise each row is shown as a block. */
export function fitsColumns(tracks: readonly Track[], widthPx: number): boolean {
  return flexibleShare(tracks, widthPx) >= NARROWEST_SHARE;
}

/**
 * Each column's width. Room that a column does not use goes to the columns whose content would be
 * cut, from the left, because names come first. `contentPx` is each column's widest cell.
 */
export function columnWidths(
  tracks: readonly Track[],
  contentPx: readonly number[],
  widthPx: number,
): number[] {
  const sparePx = widthPx - sum(tracks.map(({ basePx }) => basePx));
  const growth = sum(tracks.map(({ grow = 0 }) => grow));
  const shrinkTo = flexibleShare(tracks, widthPx);
  const columns = tracks.map(({ basePx, grow }, index) => {
    const flexedPx = sparePx < 0 ? basePx * shrinkTo : basePx + (sparePx * (grow ?? 0)) / growth;
    const usualPx = grow ? flexedPx : basePx;
    const unusedPx = usualPx - (contentPx[index] ?? 0);
    return { usualPx, offeredPx: Math.max(0, unusedPx), wantedPx: Math.max(0, -unusedPx) };
  });
  const offeredPx = sum(columns.map((column) => column.offeredPx));
  let leftPx = Math.min(offeredPx, sum(columns.map(({ wantedPx }) => wantedPx)));
  const takenShare = leftPx / (offeredPx || 1);
  return columns.map((column) => {
    const gainPx = Math.min(leftPx, column.wantedPx);
    leftPx -= gainPx;
    return column.usualPx + gainPx - column.offeredPx * takenShare;
  });
}
