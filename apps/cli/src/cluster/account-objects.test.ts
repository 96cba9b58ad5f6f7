import { expect, test } from "vitest";
import { accountObjects, accountOf, planRemoval, tokenObject } from "./account-objects.ts";

const account = { namespace: "kube-system", name: "flotilla-manager" };
const made = [...accountObjects(account, []), tokenObject(account, { id: "a", description: "" })];
const unlabelled = (object, manager) => ({
  ...object,
  metadata: {
    ...object.metadata,
    labels: undefined,
    managedFields: object.kind === "ServiceAccount" ? undefined : [{ manager }],
  },
});
const changing = (kind, change) => made.map((object) => (object.kind === kind ? change(object) : object));
const ALL = ["Secret", "ClusterRoleBinding", "ClusterRole", "ServiceAccount"];

test.each([
  ["add made it all", made, ALL],
  ["add made it all, before it used a label", made.map((one) => unlabelled(one, "flotilla-cli")), ALL],
  ["somebody else made it all", made.map((one) => unlabelled(one, "kubectl")), []],
  ["the account was there before", changing("ServiceAccount", unlabelled), ALL.slice(0, 3)],
  [
    "the binding has gained a subject",
    changing("ClusterRoleBinding", (one) => ({
      ...one,
      subjects: [...one.subjects, { kind: "User", name: "ops" }],
    })),
    ["Secret", "ServiceAccount"],
  ],
])("where %s, the removal is of its own objects alone", (_, live, removed) => {
  const { remove, keep } = planRemoval(account, live);
  expect(remove.map(({ kind }) => kind)).toEqual(removed);
  expect(remove.length + keep.length).toBe(live.length);
});

test.each([undefined, "opaque", "a.b.c", `a.${btoa("null")}.c`, `a.${btoa('{"sub":"someone"}')}.c`])(
  "the token %j names no account",
  (token) => expect(accountOf(token)).toBeUndefined(),
);
