import { expect, test } from "vitest";
import { compareProducts } from "../support/parity/scenario.ts";

// test/long plays the same scenario under other settings.
test("an app's life leaves the same objects, status and Redis values under Argo CD and Flotilla", async () => {
  expect(await compareProducts({})).toEqual([]);
});
