import { expect, test } from "vitest";
import { parseResourcePattern } from "./resource-flag.ts";
import { chooseResources } from "./resource-pattern.ts";

const resources = [
  { group: "apps", kind: "Deployment", namespace: "prod", name: "web" },
  { kind: "Service", namespace: "prod", name: "web" },
  { kind: "Service", namespace: "test", name: "web" },
  { group: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "web:reader" },
];
const choose = (...flags) =>
  chooseResources({ metadata: { name: "web" }, status: { resources } }, flags.map(parseResourcePattern));

test.each([
  [["apps:Deployment:web"], ["Deployment prod"]],
  [[":Service:web"], ["Service prod", "Service test"]],
  [[":Service:test/web"], ["Service test"]],
  [["*:ClusterRole:web:reader"], ["ClusterRole "]],
  [["!*:Service:*"], ["Deployment prod", "ClusterRole "]],
  [[":Service:*", "!:Service:prod/*"], ["Service test"]],
])("--resource %j selects %j", (flags, chosen) => {
  expect(choose(...flags).map(({ kind, namespace }) => `${kind} ${namespace}`)).toEqual(chosen);
});

test.each([
  ["Deployment/web", /Expected GROUP:KIND:NAME/],
  ["apps:Deployment:wbe", /has no resource apps:Deployment:wbe; did you mean "apps:Deployment:web"/],
  ["!apps:Deployment:wbe", /has no resource/],
  ["!*:*:*", /leave nothing/],
])("--resource %s is refused, instead of syncing everything", (flag, reason) => {
  expect(() => choose(flag)).toThrow(reason);
});
