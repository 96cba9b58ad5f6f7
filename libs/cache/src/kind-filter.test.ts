import { expect, test } from "vitest";
import { isKindExcluded } from "./kind-filter.ts";

const entry = (fields) => ({ apiGroups: [], kinds: [], clusters: [], ...fields });

test.each([
  ["Pods are cached by default", "/Pod", {}, false],
  ["so are ReplicaSets", "apps/ReplicaSet", {}, false],
  ["Endpoints are not", "/Endpoints", {}, true],
  ["nor policy reports", "wgpolicyk8s.io/ClusterPolicyReport", {}, true],
  ["any exclusions replace the defaults", "/Endpoints", { exclude: [] }, false],
  ["an inclusion by name beats the defaults", "/Endpoints", { include: [{ kinds: ["Endpoints"] }] }, false],
  ["a wildcard inclusion does not", "/Endpoints", { include: [{ kinds: ["*"] }] }, true],
  ["Events can never be included", "/Event", { include: [{ kinds: ["Event"] }], exclude: [] }, true],
  ["groups are globs", "a.example.com/Widget", { exclude: [{ apiGroups: ["*.example.com"] }] }, true],
  ["kinds are not", "/Pod", { exclude: [{ kinds: ["P*"] }] }, false],
  ["an exclusion for another cluster", "/Pod", { exclude: [{ clusters: ["https://*.dev"] }] }, false],
  ["an exclusion for this one", "/Pod", { exclude: [{ clusters: ["https://*.prod"] }] }, true],
  ["an inclusion excludes all else", "/Pod", { include: [{ apiGroups: ["apps"] }] }, true],
  [
    "but only in its clusters",
    "/Pod",
    { include: [{ apiGroups: ["apps"], clusters: ["https://*.dev"] }] },
    false,
  ],
  [
    "exclusion beats inclusion",
    "/Pod",
    { include: [{ kinds: ["Pod"] }], exclude: [{ kinds: ["Pod"] }] },
    true,
  ],
])("%s", (_, key, { include = [], exclude }, expected) => {
  const [group, kind] = key.split("/");
  const settings = { resourceInclusions: include.map(entry), resourceExclusions: exclude?.map(entry) };
  expect(isKindExcluded(settings, "https://east.prod", { group, kind })).toBe(expected);
});
