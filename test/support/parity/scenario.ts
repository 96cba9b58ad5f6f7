import type { ApplicationSpec } from "@flotilla/proto";
import { waitFor } from "@flotilla/sandbox";
import { worldForTest } from "../fixtures.ts";
import { configMap } from "../manifests.ts";
import type { World } from "../world.ts";
import { type Product, settle, startController } from "./controllers.ts";
import { sampleApp } from "./sample-app.ts";
import { differences, type Snapshot, snapshotOf } from "./snapshot.ts";

export interface Scenario {
  readonly settings?: Record<string, string>;
  readonly annotations?: Record<string, string>;
  readonly syncOptions?: string[];
  /** Matches the places in which the products are known to differ. */
  readonly except?: RegExp;
  readonly ignoreDifferences?: ApplicationSpec["ignoreDifferences"];
}

const APP = "shop";

/** The controller manager makes these for a Service in its own time, and no health waits for them. */
async function treeShowsEndpoints(world: World): Promise<boolean> {
  const nodes = (await world.tree(APP))?.nodes ?? [];
  const isLive = (kind: string): boolean => nodes.some((node) => node.kind === kind && node.uid);
  return !isLive("Service") || (isLive("Endpoints") && isLive("EndpointSlice"));
}

/** An app's life by manual syncs, with a snapshot wherever it comes to rest. */
async function play(product: Product, scenario: Scenario): Promise<Record<string, Snapshot>> {
  const { settings, annotations, syncOptions, ignoreDifferences } = scenario;
  // Without this key Flotilla leaves out what Argo CD's stock argocd-cm does, and Argo CD nothing.
  const world = await worldForTest({ settings: { "resource.exclusions": "[]", ...settings } });
  const { namespace } = world.cluster;
  const snapshots: Record<string, Snapshot> = {};
  const record = async (step: string, health: string, sync: string): Promise<void> => {
    await settle(
      world,
      APP,
      ({ status }) => status?.health?.status === health && status.sync?.status === sync,
    );
    // A controller's cache may trail the last event of a rollout, so two readings must agree.
    snapshots[step] = await waitFor(`the app to come to rest after "${step}"`, async () => {
      const showsEndpoints = await treeShowsEndpoints(world);
      const before = await snapshotOf(world, APP);
      await world.apps.refresh(APP);
      const after = await snapshotOf(world, APP);
      const pods = await world.objects.list("Pod", namespace);
      const atRest =
        !pods.some(({ metadata }) => metadata.deletionTimestamp) &&
        showsEndpoints &&
        differences(before, after).length === 0;
      return atRest ? after : undefined;
    });
  };

  await world.repo.commit({ [`${APP}/all.yaml`]: [...sampleApp(APP, 1), configMap("retired")] });
  await world.apps.create(APP, {
    syncPolicy: { syncOptions },
    spec: { ignoreDifferences },
    metadata: { annotations },
  });
  const controller = await startController(world, product);
  await record("new", "Missing", "OutOfSync");
  await world.apps.sync(APP, { syncOptions });
  await record("deployed", "Healthy", "Synced");

  await world.objects.patch("ConfigMap", namespace, APP, { data: { kept: "edited", foreign: "added" } });
  await world.objects.patch("Secret", namespace, APP, { stringData: { password: "edited" } });
  await world.objects.patch("ServiceAccount", namespace, APP, { metadata: { labels: { team: "edited" } } });
  await record("edited", "Healthy", "OutOfSync");

  await world.repo.commit({ [`${APP}/all.yaml`]: sampleApp(APP, 2) });
  await record("committed", "Healthy", "OutOfSync");
  await world.apps.sync(APP, { syncOptions, prune: true });
  await record("updated", "Healthy", "Synced");
  await controller.stop();
  return snapshots;
}

/** Plays the scenario under each product, and lists where live objects, status and Redis values differ. */
export async function compareProducts(scenario: Scenario): Promise<string[]> {
  const [argo, flotilla] = await Promise.all([play("Argo CD", scenario), play("Flotilla", scenario)]);
  return differences(argo, flotilla).filter((line) => !scenario.except?.test(line));
}
