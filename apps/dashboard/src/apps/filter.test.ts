import { expect, test } from "vitest";
import { treeRows } from "../app/tree-rows.ts";
import { filterApps, filterCounts } from "./filter.ts";

const app = (name, more) => ({
  namespace: "argocd",
  name,
  project: "default",
  cluster: "prod",
  sync: "Synced",
  health: "Healthy",
  ...more,
});
const apps = [
  app("web", { attention: ["degraded"], health: "Progressing" }),
  app("argocd-notes", { cluster: "dev" }),
  app("db", { namespace: "team", cluster: "dev", attention: ["sync-failed"] }),
];

test.each([
  ["search=argo", ["argocd-notes"]],
  ["search=team/", ["db"]],
  ["attention=yes", ["web", "db"]],
])("the filter %s leaves %j", (query, names) => {
  expect(filterApps(apps, new URLSearchParams(query), "argocd").map(({ name }) => name)).toEqual(names);
});

test("each count is what that choice would show beside the other filters", () => {
  const { cluster, health, attention } = filterCounts(
    apps,
    new URLSearchParams("cluster=dev&attention=yes"),
    "argocd",
  );
  expect([Object.fromEntries(cluster), Object.fromEntries(health), attention]).toEqual([
    { prod: 1, dev: 1 },
    { Healthy: 1 },
    1,
  ]);
});

test.each([
  ["", ["web", "pod-b", "pod-a", "settings"]],
  ["oomkilled", ["web", "pod-b"]],
  ["pruned", ["settings"]],
])("a tree searched for %j shows %j, with what fails first", (search, ids) => {
  const nodes = [
    { id: "settings", parents: [], prune: "due" },
    { id: "web", parents: [] },
    { id: "pod-a", parents: ["web"] },
    { id: "pod-b", parents: ["web"], failure: "container main runs out of memory (OOMKilled)" },
  ];
  expect(treeRows(nodes, new Set(), search).map(({ node }) => node.id)).toEqual(ids);
});
