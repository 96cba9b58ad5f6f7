import { reduceOpenApi } from "@flotilla/engine";
import { DEFAULT_SETTINGS } from "@flotilla/proto";
import { FakeClock } from "@flotilla/runtime";
import { expect, test } from "vitest";
import { compare } from "./diff.ts";
import { ObjectMemo } from "./memo.ts";

const text = { type: "string" };
const schemas = {
  "io.k8s.api.core.v1.Rule": { properties: { verb: text, scope: text, except: text } },
  "io.k8s.api.core.v1.Policy": {
    "x-kubernetes-group-version-kind": [{ group: "", version: "v1", kind: "Policy" }],
    properties: { rules: { type: "array", items: { $ref: "#/components/schemas/io.k8s.api.core.v1.Rule" } } },
  },
};
const schema = reduceOpenApi({ components: { schemas } }, "v1");
const policy = (rule, metadata = {}) => ({
  apiVersion: "v1",
  kind: "Policy",
  metadata: { name: "one", ...metadata },
  rules: [rule],
});

test.each([
  ["a default that only the server knows is Synced", { verb: "get", scope: "All" }, false, 1],
  ["a hand edit of that default is drift", { verb: "get", scope: "Some" }, true, 1],
  ["a field added by hand is drift", { verb: "get", scope: "All", except: "x" }, true, 1],
  ["an edit of Git's own field needs no dry run", { verb: "put", scope: "All" }, true, 0],
])("in a list without keys, %s", async (_title, rule, modified, dryRuns) => {
  const live = policy(rule, { uid: "u", resourceVersion: "1" });
  const asked = [];
  const apply = async (_type, body, { dryRun }) => {
    asked.push(dryRun);
    return { ...live, rules: body.rules.map((one) => ({ scope: "All", ...one })) };
  };
  const context = { client: { apply }, schemas: { get: async () => schema }, settings: DEFAULT_SETTINGS };
  const memo = () => new ObjectMemo(new FakeClock(), 10, Number.POSITIVE_INFINITY);
  const memos = { reads: memo(), dryRuns: memo() };
  const app = { metadata: {}, spec: {} };
  const request = { app, desired: policy({ verb: "get" }), live, type: { version: "v1" } };
  expect((await compare(context, memos, request)).modified).toBe(modified);
  expect((await compare(context, memos, request)).modified).toBe(modified);
  expect(asked).toEqual(Array(dryRuns).fill(true));
});
