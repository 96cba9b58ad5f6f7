import { expect, test } from "vitest";
import { deploymentsOf, newestFirst } from "./deployments.ts";

const [EARLY, LATE] = ["2026-05-01T09:00:00Z", "2026-05-01T10:00:00Z"];
const source = { repoURL: "https://ci:hunter2@git.example.com/shop.git" };
const history = [0, 1].map((id) => ({
  id,
  revision: `r${id}`,
  source,
  deployStartedAt: EARLY,
  deployedAt: EARLY,
  initiatedBy: { automated: true },
}));
const last = (phase, sync = {}, startedAt = LATE) => ({
  phase,
  startedAt,
  operation: { sync, initiatedBy: { username: "ops" } },
  syncResult: { revision: "r2" },
});
const of = (operationState) =>
  deploymentsOf({ metadata: { name: "web" }, spec: {}, status: { history, operationState } }, "edge").sort(
    newestFirst,
  );

test.each([
  ["is in the history", last("Succeeded", {}, EARLY), []],
  ["was a dry run", last("Succeeded", { dryRun: true }), []],
  ["failed", last("Failed"), ["r2 Failed ops"]],
  ["still runs", last("Running"), ["r2 Running ops"]],
  ["was of chosen resources", last("Succeeded", { resources: [{}] }), ["r2 Partial ops"]],
])("an app whose last sync %s lists each deployment once", (_, operation, more) => {
  expect(
    of(operation).map(({ revisions, result, initiatedBy }) => `${revisions} ${result} ${initiatedBy}`),
  ).toEqual([...more, "r1 Succeeded automated", "r0 Succeeded automated"]);
});

test("a password in a repository's URL is left out", () => {
  expect(of(undefined)[0].repositories).toEqual(["https://git.example.com/shop.git"]);
});
