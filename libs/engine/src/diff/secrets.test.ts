import { LAST_APPLIED_ANNOTATION } from "@flotilla/proto";
import { expect, test } from "vitest";
import { withLastApplied } from "./apply/last-applied.ts";
import { maskSecretStates, scrubSecretValues } from "./secrets.ts";

const secret = (fields, annotations) => ({
  apiVersion: "v1",
  kind: "Secret",
  metadata: { name: "s", annotations },
  ...fields,
});

test("masks show which keys differ, and nothing else", () => {
  const target = secret(
    { stringData: { same: "kept-value", changed: "new-value" } },
    { token: "private-note", open: "yes" },
  );
  const record = withLastApplied(
    secret({ stringData: { changed: "oldest-value" } }, { token: "private-note" }),
  );
  const live = {
    ...record,
    stringData: undefined,
    data: { same: btoa("kept-value"), changed: btoa("old-value") },
  };
  const masked = maskSecretStates({ target, live, absent: undefined }, ["token"]);

  expect(masked.target).toEqual(
    secret({ data: { same: "++++++++", changed: "++++++++" } }, { token: "++++++++", open: "yes" }),
  );
  expect(masked.live.data).toEqual({ same: "++++++++", changed: "++++++++++++" });
  expect(JSON.parse(masked.live.metadata.annotations[LAST_APPLIED_ANNOTATION]).data).toEqual({
    changed: "+".repeat(16),
  });
  expect(JSON.stringify(masked)).not.toMatch(/-value|private-note/);
  expect(target.stringData.changed).toBe("new-value");
});

test.each([
  ["data that is not a map", secret({ data: "leaked" })],
  ["a value that is not text", secret({ data: { key: { nested: "leaked" } } })],
  ["stringData that is not a map", secret({ stringData: ["leaked"] })],
  ["a damaged record", secret({}, { [LAST_APPLIED_ANNOTATION]: '{"data":{"key":"leaked"' })],
  [
    "a record of another kind",
    secret({}, { [LAST_APPLIED_ANNOTATION]: '{"kind":"x","stringData":{"key":"leaked"}}' }),
  ],
])("%s is masked too", (_title, live) => {
  expect(JSON.stringify(maskSecretStates({ live }, []))).not.toMatch(new RegExp(`leaked|${btoa("leaked")}`));
});

test("other kinds are left as they are", () => {
  const states = { live: { ...secret({ data: { key: "plain" } }), kind: "ConfigMap" } };
  expect(maskSecretStates(states, [])).toBe(states);
});

test("a message loses a Secret's values, plain, encoded or quoted", () => {
  const objects = [secret({ data: { a: btoa("hunter2\n") }, stringData: { b: 'say "it"' } }), undefined];
  const message = `bad: hunter2, ${btoa("hunter2\n")}, ${JSON.stringify('say "it"')}`;
  expect(scrubSecretValues(message, objects)).toBe('bad: ++++++++, ++++++++, "++++++++"');
});
