import { FakeClock, FlotillaError } from "@flotilla/runtime";
import { expect, test } from "vitest";
import { Lease } from "./lease.ts";

/** Renews a lease whose record somebody else has written, and which then fails to be read. */
function renewOver(code) {
  const leases = { put: async () => undefined, get: () => Promise.reject(new FlotillaError(code, code)) };
  return new Lease({ leases }, new FakeClock(), "store", "lease").renew({ ttlMs: 8_000 });
}

test.each(["malformed", "unsupported-version"])(
  "a lease whose record is %s ends, so that a new one can start",
  async (code) => {
    expect(await renewOver(code)).toEqual({ kind: "revoked" });
  },
);

test("a store that cannot be reached ends no lease", async () => {
  await expect(renewOver("unavailable")).rejects.toThrow("unavailable");
});
