import { describe, expect, it } from "vitest";
import {
  endAttempt,
  historyAfter,
  nextAttempt,
  operationTarget,
  retryDelayMs,
  retryDueMs,
  startOperation,
} from "./operation.ts";

const NOW = Date.UTC(2026, 0, 1);
const source = { repoURL: "https://git.example.com/apps", path: "web" };
const failure = { phase: "Failed", message: "boom" };
const running = (operation) => ({
  ...startOperation(operation, NOW),
  syncResult: { revision: "a", source, resources: [{}] },
});

describe("retries", () => {
  it.each([
    [undefined, 1, 5_000],
    [undefined, 3, 20_000],
    [undefined, 5_000, 180_000],
    [{ backoff: { duration: "2", factor: 3, maxDuration: "1h" } }, 3, 18_000],
    [{ backoff: { duration: "0s" } }, 1, 1_000],
  ])("with %j, retry %i waits %i ms", (retry, count, delayMs) => {
    expect(retryDelayMs(retry, count)).toBe(delayMs);
  });

  it("stays Running between attempts, then gives up at the limit", () => {
    const waiting = endAttempt(running({ retry: { limit: 1 } }), failure, true, NOW);
    expect(waiting).toMatchObject({
      phase: "Running",
      retryCount: 1,
      message: "boom. Retrying attempt #1 at 2026-01-01T00:00:05Z.",
    });
    expect(retryDueMs(waiting)).toBe(NOW + 5_000);
    expect(endAttempt(nextAttempt(waiting), failure, true, NOW)).toMatchObject({
      phase: "Failed",
      message: "boom (retried 1 times).",
    });
  });

  it("never retries a terminated operation, nor a manual one by default", () => {
    expect(endAttempt(running({ retry: { limit: -1 } }), failure, false, NOW).phase).toBe("Failed");
    expect(endAttempt(running({}), failure, true, NOW).phase).toBe("Failed");
  });

  it("keeps the revision unless refresh is set", () => {
    const app = { spec: { source } };
    const revisionOf = (retry) =>
      operationTarget(app, nextAttempt(running({ sync: { revision: "a" }, retry }))).revisions;
    expect(revisionOf({})).toEqual(["a"]);
    expect(revisionOf({ refresh: true })).toEqual([""]);
  });
});

describe("history", () => {
  const app = { spec: { revisionHistoryLimit: 2 }, status: { history: [{ id: 3 }, { id: 4 }] } };
  const ended = (sync, phase = "Succeeded") =>
    endAttempt(running({ sync }), { phase, message: "" }, true, NOW);

  it("continues the ids and keeps the limit", () => {
    expect(historyAfter(app, ended({}))).toMatchObject([{ id: 4 }, { id: 5, revision: "a", source }]);
    expect(historyAfter({ spec: {} }, ended({}))).toMatchObject([{ id: 0 }]);
  });

  it("leaves out dry runs, partial syncs and failures", () => {
    for (const state of [ended({ dryRun: true }), ended({ resources: [{}] }), ended({}, "Failed")]) {
      expect(historyAfter(app, state)).toBe(app.status.history);
    }
  });
});
