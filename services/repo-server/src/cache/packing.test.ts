import { expect, it } from "vitest";
import { pack, unpack } from "./packing.ts";

it.each([0, 2, 63, 64, 16_384, 1_000_000])("gives back %i bytes", (length) => {
  const manifests = Buffer.alloc(length, '{"kind":"ö"}');
  expect(unpack(pack(manifests)).equals(manifests)).toBe(true);
});
