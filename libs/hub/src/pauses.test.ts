import { coversApp } from "@flotilla/proto";
import { expect, test } from "vitest";
import { pausesInForce } from "./pauses.ts";

const NOW_MS = Date.UTC(2026, 0, 1);
const record = (fields) =>
  JSON.stringify({
    scope: "project",
    target: "a",
    reason: "r",
    by: "b",
    at: "2025-12-31T00:00:00Z",
    ...fields,
  });
const scopes = (data, staleForMs = 0) =>
  pausesInForce(data, { staleForMs }, NOW_MS).map(({ scope }) => scope);

test("a pause is in force until its end", () => {
  expect(
    scopes({ a: record({ until: "2026-01-01T00:00:01Z" }), b: record({ until: "2026-01-01T00:00:00Z" }) }),
  ).toEqual(["project"]);
  expect([scopes(undefined), scopes({})]).toEqual([[], []]);
});

test.each([
  ["is empty", ""],
  ["is not JSON", "{"],
  ["is null", "null"],
  ["has a scope of a later release", record({ scope: "namespace" })],
  ["has an unknown field", record({ alsoProjects: ["b"] })],
  ["has no target", record({ target: " " })],
  ["has a broken selector", record({ scope: "clusters", target: "env in (" })],
  ["has an end that is no time", record({ until: "tomorrow" })],
])("a record that %s pauses every app", (_, text) => {
  const [pause, ...more] = pausesInForce({ odd: text }, { staleForMs: 0 }, NOW_MS);
  expect([pause.scope, more, coversApp(pause, "any", undefined)]).toEqual(["unreadable", [], true]);
  expect(pause.reason).toMatch(/^the record odd in ConfigMap flotilla-pauses cannot be read \(.+\)$/);
});

test("a watch that fails for more than a moment counts as a pause", () => {
  expect([scopes({}, 200), scopes({}, 1_500)]).toEqual([[], ["unreadable"]]);
});
