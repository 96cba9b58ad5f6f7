import { expect, test } from "vitest";
import { isLookupWorthRecording } from "../status/reconciled-at.ts";
import { nextPoll } from "./polling.ts";

const MINUTE_MS = 60_000;
const SYNCED = { sync: { status: "Synced" } };

function snapshotWith({ status = SYNCED, settings, latest, ...rest }) {
  return {
    app: { metadata: {}, spec: {}, status },
    memory: {},
    policy: { restIntervalMs: 30 * MINUTE_MS },
    settings: {
      reconciliationMs: 2 * MINUTE_MS,
      reconciliationJitterMs: 0,
      hardReconciliationMs: 0,
      ...settings,
    },
    renders: { latest: { settled: true, endedMs: 0, rendered: {}, ...latest } },
    jitter: 0,
    nowMs: 0,
    ...rest,
  };
}

test.each([
  ["a Synced app", {}, 30],
  ["one with the most jitter", { jitter: 1 }, 35],
  ["one with a longer polling period", { settings: { reconciliationMs: 40 * MINUTE_MS } }, 40],
  ["one with polling off", { settings: { reconciliationMs: 0 } }, Number.POSITIVE_INFINITY],
  ["one with the rest interval off", { policy: { restIntervalMs: 0 } }, 2],
  ["an OutOfSync app", { status: { sync: { status: "OutOfSync" } } }, 2],
  ["one with a condition", { status: { ...SYNCED, conditions: [{ type: "SyncError" }] } }, 2],
  ["one with a running sync", { status: { ...SYNCED, operationState: { phase: "Running" } } }, 2],
  ["one with objects that are not watched", { memory: { hasUnwatched: true } }, 2],
  ["one whose source is broken", { latest: { failure: { transient: false } } }, 2],
  ["one under periodic hard refreshes", { settings: { hardReconciliationMs: 10 * MINUTE_MS } }, 2],
  ["one in shadow", { shadow: { isArgoAtWork: true } }, 2],
])("when %s next looks for itself", (_, fields, minutes) => {
  const snapshot = snapshotWith(fields);
  expect(nextPoll(snapshot, snapshot).wakes[0].afterMs).toBe(minutes * MINUTE_MS);
});

test.each([
  [29, 30, false],
  [30, 30, true],
  [1, 0, false],
  [2, 0, true],
])(
  "a lookup %i minutes after reconciledAt, with a rest interval of %i, is recorded: %s",
  (minutes, rest, is) => {
    const status = { ...SYNCED, reconciledAt: new Date(0).toISOString() };
    const snapshot = snapshotWith({
      status,
      wallMs: minutes * MINUTE_MS,
      policy: { restIntervalMs: rest * MINUTE_MS },
    });
    expect(isLookupWorthRecording(snapshot, status)).toBe(is);
  },
);
