import type { KubeObject } from "@flotilla/proto";
import { describe, expect, test } from "vitest";
import { MODES, Workbench } from "../../support/diff/workbench.ts";
import { configMap, deployment, worldForFile } from "../../support/index.ts";

const world = await worldForFile();

function withContainer(fields: object): KubeObject {
  const base = deployment("web", { replicas: 0 });
  const template = {
    metadata: { labels: { app: "web" } },
    spec: { containers: [{ name: "main", image: "example.com/app:1", ...fields }] },
  };
  return { ...base, spec: { ...(base.spec as object), template } };
}

function binding(role: string, kind = "Role"): KubeObject {
  const roleRef = { apiGroup: "rbac.authorization.k8s.io", kind, name: role };
  return {
    apiVersion: "rbac.authorization.k8s.io/v1",
    kind: "RoleBinding",
    metadata: { name: "reader" },
    roleRef,
  };
}

describe.each(MODES)("under %s apply", (mode) => {
  test("a hand edit to the other arm of a union is undone", async () => {
    const bench = await Workbench.create(world, mode);
    const manifest = withContainer({
      env: [{ name: "A", value: "1" }],
      livenessProbe: { httpGet: { port: 80 } },
    });
    const { object } = await bench.apply(manifest);
    const { spec } = withContainer({
      env: [{ name: "A", valueFrom: { fieldRef: { fieldPath: "metadata.name" } } }],
      livenessProbe: { exec: { command: ["true"] } },
    });
    await bench.edit(manifest, (live) => ({ ...live, spec }));
    expect((await bench.diff(manifest)).modified).toBe(true);
    expect((await bench.apply(manifest)).object.spec).toEqual(object.spec);
  });

  test("a stale or missing cached object costs nobody's changes", async () => {
    const bench = await Workbench.create(world, mode);
    const { object: stale } = await bench.apply(withContainer({ env: [{ name: "A", value: "1" }] }));
    const injected = { name: "INJECTED", value: "x" };
    await bench.edit(stale, (live) => ({
      ...live,
      spec: withContainer({ env: [{ name: "A", value: "1" }, injected] }).spec,
    }));
    for (const [value, live] of [
      ["2", stale],
      ["3", undefined],
    ] as const) {
      const { object } = await bench.apply(withContainer({ env: [{ name: "A", value }] }), { live });
      expect(object.spec).toMatchObject(
        withContainer({ env: [{ name: "A", value }, injected] }).spec as object,
      );
    }
  });

  test("ignored fields are overwritten, unless they are to be respected", async () => {
    const bench = await Workbench.create(world, mode);
    bench.app.spec.ignoreDifferences = [{ kind: "ConfigMap", managedFieldsManagers: ["kubectl-edit"] }];
    const manifest = (version: string) => configMap("tuned", { size: "git", version });
    await bench.apply(manifest("1"));
    await bench.edit(manifest("1"), (live) => ({ ...live, data: { size: "tuned", version: "1" } }));
    expect((await bench.diff(manifest("1"))).modified).toBe(false);
    for (const version of ["2", "3"]) {
      const { object } = await bench.apply(manifest(version), { respectIgnoreDifferences: true });
      expect(object.data).toEqual({ size: "tuned", version });
    }
    expect((await bench.apply(manifest("4"))).object.data).toEqual({ size: "git", version: "4" });
  });

  test("a binding follows its roleRef, and survives one that is refused", async () => {
    const bench = await Workbench.create(world, mode);
    const { object } = await bench.apply(binding("one"));
    await expect(bench.apply(binding("two", "Nonsense"))).rejects.toThrow(/roleRef.kind/);
    await bench.apply(binding("two"), { dryRun: true });
    expect(await bench.live(object)).toEqual(object);
    expect((await bench.apply(binding("two"))).object.roleRef).toMatchObject({ name: "two" });
  });

  test("a manifest is compared in its own API version", async () => {
    const bench = await Workbench.create(world, mode);
    const spec = {
      maxReplicas: 3,
      targetCPUUtilizationPercentage: 50,
      scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "absent" },
    };
    const manifest = {
      apiVersion: "autoscaling/v1",
      kind: "HorizontalPodAutoscaler",
      metadata: { name: "old" },
      spec,
    };
    await bench.apply(manifest);
    const preferred = await bench.live({ ...manifest, apiVersion: "autoscaling/v2" });
    expect((await bench.diff(manifest, preferred)).modified).toBe(false);
    expect((await bench.diff({ ...manifest, spec: { ...spec, maxReplicas: 4 } }, preferred)).modified).toBe(
      true,
    );
  });
});

test.each([
  ["kubectl-client-side-apply", { kept: "1" }],
  [undefined, { kept: "1", dropped: "1" }],
])("a first server-side apply with migration from %s leaves %j", async (migrateFrom, data) => {
  const bench = await Workbench.create(world, "server-side");
  const before = await bench.placed(configMap("adopted", { kept: "1", dropped: "1" }));
  await world.objects.client.create(await bench.type(before), before, {
    fieldManager: "kubectl-client-side-apply",
  });
  expect((await bench.apply(configMap("adopted", { kept: "1" }), { migrateFrom })).object.data).toEqual(data);
});

test("under Replace=true, a commit that only drops a field is seen", async () => {
  const bench = await Workbench.create(world, "client-side");
  const kept = { name: "A", value: "1" };
  const [before, after] = [withContainer({ env: [kept, { name: "B" }] }), withContainer({ env: [kept] })];
  await bench.apply(before, { replace: true });
  expect([(await bench.diff(before)).modified, (await bench.diff(after)).modified]).toEqual([false, true]);
  await bench.apply(after, { replace: true });
  expect((await bench.diff(after)).modified).toBe(false);
});

test.each(MODES)("under %s apply, a field added by hand in a list without keys is drift", async (mode) => {
  const bench = await Workbench.create(world, mode);
  const rule = { apiGroups: [""], resources: ["pods"], verbs: ["get"] };
  const role = {
    apiVersion: "rbac.authorization.k8s.io/v1",
    kind: "Role",
    metadata: { name: "reader" },
    rules: [rule],
  };
  await bench.apply(role);
  await bench.edit(role, (live) => ({ ...live, rules: [{ ...rule, resourceNames: ["one"] }] }));
  expect(await bench.diff(role)).toMatchObject({ modified: true, mayBeDefaults: true });
});
