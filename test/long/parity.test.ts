import { expect, test } from "vitest";
import { corpus } from "../support/diff/workbench.ts";
import { isInState, worldForTest } from "../support/index.ts";
import { addWatchedCluster, settle, startController, writesSince } from "../support/parity/controllers.ts";
import { compareProducts, type Scenario } from "../support/parity/scenario.ts";

const SERVER_SIDE = ["ServerSideApply=true"];

const SCENARIOS: Record<string, Scenario> = {
  "server-side apply": { syncOptions: SERVER_SIDE },
  "server-side diff": {
    // Flotilla leaves bookkeeping out of both sides of the diff.
    except: /(normalized|predicted)LiveState\.metadata\.(generation|managedFields):/,
    syncOptions: SERVER_SIDE,
    annotations: { "argocd.argoproj.io/compare-options": "ServerSideDiff=true" },
  },
  "label tracking": { settings: { "application.resourceTrackingMethod": "label" } },
  "annotation and label tracking with an installation id": {
    settings: {
      "application.resourceTrackingMethod": "annotation+label",
      "application.instanceLabelKey": "example.com/app",
      installationID: "blue",
    },
  },
  "ignored differences that a sync respects": {
    syncOptions: ["RespectIgnoreDifferences=true"],
    // Argo CD copies the live status into the last-applied record, and lists the kept image in the sync's result.
    except: /last-applied-configuration(\.status:|: .*status)|syncResult.*\.images\.0:/,
    ignoreDifferences: [
      { kind: "ConfigMap", jsonPointers: ["/data/kept"] },
      {
        group: "apps",
        kind: "Deployment",
        jqPathExpressions: ['.spec.template.spec.containers[] | select(.name | startswith("ma")) | .image'],
      },
    ],
  },
  "a Lua check and masked annotations": {
    settings: {
      "resource.customizations.health.Service":
        'return { status = obj.spec.ports[1].port == 80 and "Healthy" or "Degraded" }',
      "resource.sensitive.mask.annotations": "argocd.argoproj.io/tracking-id",
    },
  },
};

test.each(Object.entries(SCENARIOS))("Argo CD and Flotilla agree under %s", async (_title, scenario) => {
  expect(await compareProducts(scenario)).toEqual([]);
});

test.each([
  ["client", []],
  ["server", SERVER_SIDE],
])(
  "awkward manifests that Argo CD applied %s-side are Synced under Flotilla, with no write",
  async (_side, syncOptions) => {
    const world = await worldForTest({ clusters: 0, settings: { "resource.exclusions": "[]" } });
    const proxy = await addWatchedCluster(world);
    const manifests = corpus("namespaced");
    await world.repo.commit({ "awkward/all.yaml": manifests });
    await world.apps.create("awkward", { syncPolicy: { syncOptions } });
    const argo = await startController(world, "Argo CD");
    const { status } = await world.apps.sync("awkward", { syncOptions });
    expect(status?.operationState).toMatchObject({ phase: "Succeeded" });
    await argo.stop();

    const syncPolicy = { automated: { prune: true, selfHeal: true } };
    await world.apps.patch("awkward", { spec: { syncPolicy }, status: { sync: { status: "Unknown" } } });
    const start = proxy.requests.length;
    await startController(world, "Flotilla");
    const app = await settle(world, "awkward", (one) => isInState(one, { sync: "Synced" }));
    expect(app.status?.resources).toHaveLength(manifests.length);
    expect(writesSince(proxy, start)).toEqual([]);
  },
);
