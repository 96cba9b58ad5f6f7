import { FakeClock, sleep } from "@flotilla/runtime";
import { expect, test } from "vitest";
import { KubeError } from "../errors.ts";
import { ListWatch } from "./list-watch.ts";

/** Runs the loop over watches that each end as scripted, and returns what it asked of the server. */
async function requestsAfter(endings, currentVersion = "10") {
  const clock = new FakeClock();
  const stop = new AbortController();
  const requests = [];
  const script = [...endings];
  const subject = {
    list: async (cause) => requests.push(`list ${cause}`) && "10",
    currentVersion: async () => requests.push("verify") && currentVersion,
    maxWatchMs: () => 60_000,
    apply() {},
    onHealth() {},
    async *watch({ durationMs, signal, onOpen }) {
      requests.push("watch");
      if (script.length === 0) stop.abort();
      const { refused, afterMs = durationMs, code } = script.shift() ?? {};
      if (refused) throw new KubeError(refused, "refused");
      onOpen();
      await sleep(clock, afterMs, signal);
      if (code) throw new KubeError(code, "ended");
      yield* [];
    },
  };
  void new ListWatch(subject, clock).run(stop.signal);
  await clock.advance(600_000);
  return requests.slice(2).join(", ");
}

const CUT = { afterMs: 30_000, code: "Unreachable" };
const SILENT = { code: "Timeout" };

test.each([
  ["a watch that ends on time is resumed", [{}], "watch"],
  ["one that ends early is checked first", [{ afterMs: 5000 }], "verify, watch"],
  ["a load balancer's idle cuts never cause a list", [CUT, CUT], "verify, watch, verify, watch"],
  ["silence twice in a row does", [SILENT, SILENT], "verify, watch, list distrusted, watch"],
  ["so does an expired version", [{ afterMs: 10, code: "Expired" }], "list outdated, watch"],
  ["and a server that was away", [{ refused: "Unreachable" }], "list distrusted, watch"],
  [
    "but not throttling",
    [{ refused: "TooManyRequests" }, { refused: "Unauthorized" }],
    "verify, watch, verify, watch",
  ],
])("%s", async (_, endings, expected) => {
  expect(await requestsAfter(endings)).toBe(expected);
});

test("a version that went backwards causes a list", async () => {
  expect(await requestsAfter([CUT], "9")).toBe("verify, list distrusted, watch");
});
