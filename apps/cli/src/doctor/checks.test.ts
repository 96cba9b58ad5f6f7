import { parseSettings } from "@flotilla/hub";
import { expect, test } from "vitest";
import { checkAppSets } from "./check-app-sets.ts";
import { checkHub } from "./check-hub.ts";

const installation = (params, appSets = []) => ({
  ...parseSettings((name) => (name === "argocd-cmd-params-cm" ? params : undefined)),
  ...{ namespace: "argocd", hasConfig: true, workloads: [], secrets: [], apps: [], appSets, unread: [] },
});
const subjects = (findings, wanted) => findings.find(({ code }) => code === wanted).subjects;

test.each([
  [{}, []],
  [{ "redis.server": "argocd-redis:6379", "redis.db": "" }, []],
  [{ "redis.server": "argocd-redis-ha-haproxy:6379" }, ["redis.server: argocd-redis-ha-haproxy:6379"]],
  [{ "redis.db": "2" }, ["redis.db: 2"]],
])("a Redis other than the chart's profile expects is named: %j", (params, expected) => {
  expect(subjects(checkHub(installation(params)), "redis-address")).toEqual(expected);
});

test("sets are named for the rights that they lack and the providers that they use, at any depth", () => {
  const pullRequest = { github: { tokenRef: { secretName: "token" } } };
  const nested = (...generators) => ({ matrix: { generators: [{ merge: { generators } }] } });
  const sets = [
    ["argocd", "home", { pullRequest }],
    ["team", "away", nested({ pullRequest }, { scmProvider: { gitea: {} } })],
    ["argocd", "placed", nested({ clusterDecisionResource: { configMapRef: "placement" } })],
  ].map(([namespace, name, one]) => ({ metadata: { namespace, name }, spec: { generators: [one] } }));
  const findings = checkAppSets(installation({}, sets));
  expect(subjects(findings, "set-rights")).toEqual([
    "team/away (tokenRef)",
    "placed (clusterDecisionResource)",
  ]);
  expect(subjects(findings, "scm-provider")).toEqual(["team/away (gitea)"]);
});
