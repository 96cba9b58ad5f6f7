import type { KubeObject } from "@flotilla/proto";
import { expect, test } from "vitest";
import { AUTOMATED, waitFor, worldForFile } from "../../support/index.ts";

const world = await worldForFile({
  clusters: 0,
  settings: { "resource.compareoptions": "ignoreAggregatedRoles: true" },
});
const { namespace } = await world.addCluster("main", { fields: { clusterResources: "true" } });
await world.flotilla.startFleet();

const SERVER_SIDE = ["ServerSideApply=true"];
const SERVER_SIDE_DIFF = { "argocd.argoproj.io/compare-options": "ServerSideDiff=true" };

async function commit(app: string, ...manifests: KubeObject[]): Promise<string> {
  const revision = await world.repo.commit({ [`${app}/all.yaml`]: manifests });
  if (await world.objects.find("Application", world.namespace, app)) await world.apps.requestRefresh(app);
  return revision;
}

/** Synced after one sync, and still so when asked again. */
async function expectOneSync(app: string, revision: string) {
  const { status } = await world.apps.waitFor(app, { sync: "Synced", phase: "Succeeded", revision });
  const again = await world.apps.refresh(app);
  expect(again.status?.sync?.status).toBe("Synced");
  expect(again.status?.operationState).toEqual(status?.operationState);
  expect(status?.operationState?.operation.sync?.autoHealAttemptsCount).toBeUndefined();
}

function statefulSet(name: string, cpu: string, more = {}): KubeObject {
  const containers = [{ name, image: "example.com/db:1", resources: { requests: { cpu, memory: "1000M" } } }];
  const template = { metadata: { labels: { name } }, spec: { containers } };
  const spec = { replicas: 0, selector: { matchLabels: { name } }, template, ...more };
  return { apiVersion: "apps/v1", kind: "StatefulSet", metadata: { name }, spec };
}

function widgets(name: string) {
  const group = `${world.unique(name)}.example.com`;
  const crd = (spec: object): KubeObject => ({
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `widgets.${group}` },
    spec: {
      group,
      scope: "Namespaced",
      names: { kind: "Widget", plural: "widgets" },
      versions: [
        {
          name: "v1",
          served: true,
          storage: true,
          schema: { openAPIV3Schema: { type: "object", properties: { spec: { type: "object", ...spec } } } },
        },
      ],
    },
  });
  const widget = (spec: object): KubeObject => ({
    apiVersion: `${group}/v1`,
    kind: "Widget",
    metadata: { name },
    spec,
  });
  const liveSpec = async () => (await world.objects.get(`Widget.${group}`, namespace, name)).spec;
  return { crd, widget, liveSpec };
}

test("quantities written loosely are Synced after one sync, and a real change is not", async () => {
  const app = world.unique("quantities");
  const revision = await commit(app, statefulSet("quantities", "1000m"));
  await world.apps.create(app, { syncPolicy: {} });
  await world.apps.sync(app);
  await expectOneSync(app, revision);
  await world.apps.waitFor(app, {
    sync: "OutOfSync",
    revision: await commit(app, statefulSet("quantities", "1001m")),
  });
});

test("a claim template that leaves out its defaults causes no self-heal loop under server-side apply", async () => {
  const app = world.unique("claims");
  const claim = {
    metadata: { name: "data" },
    spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
  };
  const revision = await commit(app, statefulSet("claims", "1", { volumeClaimTemplates: [claim] }));
  await world.apps.create(app, { syncPolicy: { ...AUTOMATED, syncOptions: SERVER_SIDE } });
  await expectOneSync(app, revision);
});

test.each([
  ["client", []],
  ["server", SERVER_SIDE],
])(
  "server-side diff sees changes among preserved unknown fields, under %s-side apply",
  async (side, syncOptions) => {
    const app = world.unique(`open-${side}`);
    const { crd, widget, liveSpec } = widgets(`open-${side}`);
    const open = crd({ "x-kubernetes-preserve-unknown-fields": true });
    const revision = await commit(app, open, widget({ values: { nested: "one", dropped: "x" } }));
    await world.apps.create(app, {
      syncPolicy: { syncOptions },
      metadata: { annotations: SERVER_SIDE_DIFF },
    });
    await world.apps.sync(app, { syncOptions });
    await expectOneSync(app, revision);
    for (const values of [{ nested: "two", dropped: "x" }, { nested: "two" }]) {
      const changed = await commit(app, open, widget({ values }));
      await world.apps.waitFor(app, { sync: "OutOfSync", revision: changed });
      await world.apps.sync(app, { syncOptions });
      await expectOneSync(app, changed);
      expect(await liveSpec()).toEqual({ values });
    }
  },
);

test.each([
  ["client", [], undefined],
  ["server", SERVER_SIDE, SERVER_SIDE_DIFF],
])(
  "a CRD gains a field and its object sets it, in two commits and in one, under %s-side apply",
  async (side, syncOptions, annotations) => {
    const app = world.unique(`growing-${side}`);
    const { crd, widget, liveSpec } = widgets(`growing-${side}`);
    const withFields = (...names: string[]) =>
      crd({ properties: Object.fromEntries(names.map((name) => [name, { type: "string" }])) });
    await commit(app, withFields("a"), widget({ a: "1" }));
    await world.apps.create(app, { syncPolicy: { ...AUTOMATED, syncOptions }, metadata: { annotations } });
    await world.apps.waitFor(app);
    for (const [fields, spec] of [
      [["a", "b"], { a: "1" }],
      [["a", "b"], { a: "1", b: "2" }],
      [["a", "b", "c"], { a: "1", b: "2", c: "3" }],
    ] as const) {
      const revision = await commit(app, withFields(...fields), widget(spec));
      await world.apps.waitFor(app, { sync: "Synced", phase: "Succeeded", revision });
      expect(await liveSpec()).toEqual(spec);
    }
  },
);

test("a CRD's defaults inside a list are not drift", async () => {
  const app = world.unique("defaults");
  const { crd, widget, liveSpec } = widgets("defaults");
  const items = {
    type: "object",
    properties: { name: { type: "string" }, weight: { type: "integer", default: 1 } },
  };
  const revision = await commit(
    app,
    crd({ properties: { routes: { type: "array", items } } }),
    widget({ routes: [{ name: "a" }] }),
  );
  await world.apps.create(app);
  await world.apps.waitFor(app, { sync: "Synced", revision });
  expect(await liveSpec()).toEqual({ routes: [{ name: "a", weight: 1 }] });
});

test("an aggregated ClusterRole is Synced, and keeps its rules through a sync", async () => {
  const app = world.unique("aggregated");
  const type = { apiVersion: "rbac.authorization.k8s.io/v1", kind: "ClusterRole" };
  const rules = [{ apiGroups: ["example.com"], resources: ["widgets"], verbs: ["get"] }];
  const aggregationRule = { clusterRoleSelectors: [{ matchLabels: { joins: app } }] };
  await commit(app, { ...type, metadata: { name: app }, aggregationRule, rules: [] });
  await world.apps.create(app);
  await world.apps.waitFor(app, { sync: "Synced", phase: "Succeeded" });

  await world.objects.create({ ...type, metadata: { name: `${app}-part`, labels: { joins: app } }, rules });
  await waitFor("the shard to see the rules", async () => {
    // The aggregation controller writes the same, where the test stack runs it.
    const gained = await world.objects.patch("ClusterRole", "", app, { rules });
    await world.apps.refresh(app);
    return (await world.tree(app))?.nodes?.some(
      (node) => node.resourceVersion === gained.metadata.resourceVersion,
    );
  });
  expect((await world.apps.refresh(app)).status?.sync?.status).toBe("Synced");
  expect((await world.apps.sync(app)).status?.operationState?.phase).toBe("Succeeded");
  expect((await world.objects.get("ClusterRole", "", app)).rules).toEqual(rules);
});
