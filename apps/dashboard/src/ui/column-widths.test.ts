import { expect, test } from "vitest";
import { columnWidths, fitsColumns } from "./column-widths.ts";

const TRACKS = [{ basePx: 200, grow: 1 }, { basePx: 100 }, { basePx: 200, grow: 3 }];

test.each([
  ["all fits, so nothing moves", [50, 50, 50], 900, [300, 100, 500]],
  ["a long name takes from an empty column", [600, 50, 50], 900, [600, 70, 230]],
  ["a fixed column grows too", [300, 150, 50], 900, [300, 150, 450]],
  ["a column keeps what it uses", [2_000, 50, 400], 900, [450, 50, 400]],
  ["the left column is served first", [500, 300, 250], 900, [500, 150, 250]],
  ["only flexible columns shrink", [50, 50, 50], 400, [150, 100, 150]],
])("%s", (_, contentPx, widthPx, widths) => expect(columnWidths(TRACKS, contentPx, widthPx)).toEqual(widths));

test("rows are stacked once the flexible columns would be too narrow", () =>
  expect([340, 339].map((widthPx) => fitsColumns(TRACKS, widthPx))).toEqual([true, false]));
