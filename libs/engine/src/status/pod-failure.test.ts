import { expect, test } from "vitest";
import { CRASH_LOOP, FAILED_PULL, OUT_OF_MEMORY, RUNNING } from "../../../../test/support/pod-statuses.ts";
import { podFailure } from "./pod-failure.ts";

const failureOf = (status, metadata = {}) => podFailure({ metadata, spec: {}, status })?.failure;
const withContainer = (status, fields) => ({
  ...status,
  containerStatuses: [{ ...status.containerStatuses[0], ...fields }],
});
const waiting = (reason, message) =>
  withContainer(FAILED_PULL[0], { state: { waiting: { reason, message } } });

test.each([
  [CRASH_LOOP, "container main keeps crashing (CrashLoopBackOff), with exit code 1"],
  [OUT_OF_MEMORY, "container main runs out of memory (OOMKilled)"],
  [FAILED_PULL, "container main cannot pull its image example.com/app:1 (ImagePullBackOff)"],
  [
    [{ phase: "Pending", initContainerStatuses: OUT_OF_MEMORY[0].containerStatuses }],
    "init container main runs out of memory (OOMKilled)",
  ],
  [
    [waiting("CreateContainerConfigError", 'secret "db" not found')],
    'container main cannot start (CreateContainerConfigError): secret "db" not found',
  ],
  [
    [
      {
        conditions: [
          { type: "PodScheduled", status: "False", reason: "Unschedulable", message: "0/3 nodes" },
        ],
      },
    ],
    "no node can take it: 0/3 nodes",
  ],
])("every state of failure %# has the same words", (statuses, words) => {
  expect(new Set(statuses.map((status) => failureOf(status)))).toEqual(new Set([words]));
});

test.each([
  ["runs", RUNNING],
  ["has no status", undefined],
  ["is being created", waiting("ContainerCreating")],
  ["has recovered", withContainer(OUT_OF_MEMORY[1], { ready: true })],
  ["starts again after its first crash", withContainer(CRASH_LOOP[1], { restartCount: 1 })],
  ["has ended", { ...OUT_OF_MEMORY[2], phase: "Failed" }],
  ["is being deleted", CRASH_LOOP[0], { deletionTimestamp: "2026-01-01T10:00:00Z" }],
])("a Pod that %s has no failure", (_, status, metadata = {}) => {
  expect(failureOf(status, metadata)).toBeUndefined();
});
