import { expect, test } from "vitest";
import { controllerSettings } from "../settings.ts";
import { newApplication, updateSteps } from "./update.ts";

const source = { repoURL: "r", targetRevision: "main" };
const app = {
  name: "a",
  labels: { a: "1" },
  annotations: {},
  finalizers: ["f"],
  spec: { project: "p", destination: {}, source },
};

function stepsFor({ metadata, spec }, setSpec = {}, desired = app) {
  const set = { metadata: { name: "s", namespace: "n", uid: "u" }, spec: setSpec };
  const created = JSON.parse(JSON.stringify(newApplication(app, set)));
  const live = {
    ...created,
    metadata: { ...created.metadata, ...metadata },
    spec: { ...created.spec, ...spec },
  };
  return updateSteps(desired, live, { set, settings: controllerSettings({}, "n") });
}

const ignoring = (rule) => ({ ignoreApplicationDifferences: [rule] });

test.each([
  ["empty fields", { spec: { source: { ...source, path: "", directory: { jsonnet: {} } }, syncPolicy: {} } }],
  [
    "requests of others",
    { metadata: { annotations: { "argocd.argoproj.io/refresh": "hard", "flotilla/prune-held": "1" } } },
  ],
  [
    "hook finalizers, in any order",
    { metadata: { finalizers: ["post-delete-finalizer.argocd.argoproj.io/cleanup", "f"] } },
  ],
  [
    "a preserved label",
    { metadata: { labels: { a: "2", b: "2" } } },
    { preservedFields: { labels: ["a", "b"] } },
  ],
  [
    "an ignored field that the template lacks",
    { spec: { syncPolicy: { automated: {} } } },
    ignoring({ jsonPointers: ["/spec/syncPolicy/automated"] }),
  ],
  [
    "a field ignored by jq",
    { spec: { source: { ...source, targetRevision: "x" } } },
    ignoring({ jqPathExpressions: [".spec.source.targetRevision"] }),
  ],
])("%s: no reason to write", async (_, live, setSpec) => {
  expect(await stepsFor(live, setSpec)).toEqual([]);
});

test("a rule for another Application does not apply", async () => {
  const steps = await stepsFor(
    { spec: { project: "x" } },
    ignoring({ name: "b", jsonPointers: ["/spec/project"] }),
  );
  expect(steps).toEqual([{ op: "add", path: "/spec/project", value: "p" }]);
});

test("an ignored field survives a change elsewhere in its list", async () => {
  const live = { spec: { source: undefined, sources: [{ ...source, targetRevision: "pinned" }, source] } };
  const desired = {
    ...app,
    spec: { project: "p", destination: {}, sources: [source, { ...source, path: "new" }] },
  };
  const [step] = await stepsFor(
    live,
    ignoring({ jsonPointers: ["/spec/sources/0/targetRevision"] }),
    desired,
  );
  expect(step.value).toEqual([
    { ...source, targetRevision: "pinned" },
    { ...source, path: "new" },
  ]);
});

test("other labels, annotations and finalizers go", async () => {
  const steps = await stepsFor({
    metadata: { labels: { a: "1", "x/y": "1" }, annotations: { x: "1" }, finalizers: ["f", "x"] },
  });
  expect(steps.map(({ op, path }) => `${op} ${path}`).sort()).toEqual([
    "add /metadata/finalizers",
    "remove /metadata/annotations",
    "remove /metadata/labels/x~1y",
  ]);
});

test("a namesake is adopted, unless it has a controller", async () => {
  expect(await stepsFor({ metadata: { ownerReferences: undefined } })).toMatchObject([
    { path: "/metadata/ownerReferences", value: [{ uid: "u" }] },
  ]);
  const ownerReferences = [{ kind: "ApplicationSet", name: "other", controller: true }];
  await expect(stepsFor({ metadata: { ownerReferences } })).rejects.toThrow(
    "already belongs to ApplicationSet other",
  );
});
