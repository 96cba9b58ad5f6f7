import assert from "node:assert/strict";
import { ArgoAnnotation, type KubeObject, type ManagedResource, managedResourcesKey } from "@flotilla/proto";
import { waitFor } from "@flotilla/sandbox";
import type { World, WorldCluster } from "../../support/world.ts";
import { AppWatch } from "../support/app-watch.ts";
import { secondsToRevert } from "../support/hand-edit.ts";
import { inParallel } from "../support/parallel.ts";
import { appFiles, appName, appObjects, imageAt, type Variant } from "./workload.ts";

const WIDTH = 20;
const KINDS = appObjects("any", 1).map(({ kind }) => kind);

type Deployment = KubeObject & {
  spec: { replicas: number; template: { spec: { containers: { image: string }[] } } };
};

/** The fleet workload on one world: the steps that are timed, and the checks that the product got them right. */
export class FleetRun {
  readonly #world: World;
  readonly #variant: Variant;
  readonly #watch: AppWatch;
  /** The version of each app in Git. */
  readonly #versions: number[];
  #revision = "";

  constructor(world: World, variant: Variant, apps: number, progress: (text: string) => void) {
    this.#world = world;
    this.#variant = variant;
    this.#versions = Array.from({ length: apps }, () => 0);
    this.#watch = world.teardown.own(new AppWatch(world, progress));
  }

  get apps(): number {
    return this.#versions.length;
  }

  clusterOf(index: number): WorldCluster {
    return this.#world.clusters[index % this.#world.clusters.length] ?? this.#world.cluster;
  }

  /** Fills the repository and creates the Applications. */
  async prepare(): Promise<void> {
    await this.commit(this.apps);
    await inParallel(this.apps, WIDTH, (index) =>
      this.#world.apps.create(appName(index), { cluster: this.clusterOf(index) }),
    );
  }

  /** Commits a new version of the first `count` apps. */
  async commit(count: number): Promise<void> {
    const files = {};
    for (const [index, version] of this.#versions.slice(0, count).entries()) {
      this.#versions[index] = version + 1;
      Object.assign(files, appFiles(this.#variant, appName(index), version + 1));
    }
    this.#revision = await this.#world.repo.commit(files);
  }

  allDone(): Promise<void> {
    return this.#watch.allDone(this.apps, this.#revision);
  }

  /** Asks every app to refresh, and waits until all are done at the last commit. */
  async refreshAll(): Promise<void> {
    await inParallel(this.apps, WIDTH, (index) => this.#world.apps.requestRefresh(appName(index)));
    await this.allDone();
  }

  /** Scales an app's Deployment by hand, and returns the seconds until the product has put it back. */
  handEdit(index: number): Promise<number> {
    const isReverted = ({ spec }: Deployment): boolean => spec.replicas === 2;
    return secondsToRevert(
      this.clusterOf(index),
      "Deployment",
      appName(index),
      { spec: { replicas: 7 } },
      isReverted,
    );
  }

  /** Throws unless the clusters hold exactly what Git says, and the UIs can show it. */
  async verify(): Promise<void> {
    for (const cluster of this.#world.clusters) await this.#verifyCluster(cluster);
    for (const index of new Set([0, this.apps >> 1, this.apps - 1]))
      await waitFor(`the tree and diff of ${appName(index)} to be current`, () =>
        this.#areViewsCurrent(index),
      );
  }

  async #areViewsCurrent(index: number): Promise<boolean> {
    const name = appName(index);
    const nodes = (await this.#world.tree(name))?.nodes ?? [];
    const diffs = await this.#world.view<ManagedResource[]>(managedResourcesKey(name, "gzip"));
    const { targetState, liveState } = diffs?.find(({ kind }) => kind === "Deployment") ?? {};
    const image = `"image":"${imageAt(this.#versions[index] ?? 0)}"`;
    return (
      KINDS.every((kind) => nodes.some((node) => node.kind === kind && node.uid)) &&
      [targetState, liveState].every((state) => state?.includes(image))
    );
  }

  async #verifyCluster(cluster: WorldCluster): Promise<void> {
    const own = [...this.#versions.entries()].filter(([index]) => this.clusterOf(index) === cluster);
    const images = new Map(own.map(([index, version]) => [appName(index), imageAt(version)]));
    for (const kind of KINDS) {
      const live = await cluster.objects.list(kind, cluster.namespace);
      assert.deepEqual(new Set(live.map(({ metadata }) => metadata.name)), new Set(images.keys()));
      for (const object of live) {
        const { name, annotations } = object.metadata;
        assert.equal(
          annotations?.[ArgoAnnotation.trackingId]?.split(":")[0],
          name,
          `${kind} ${name} is not tracked`,
        );
        if (kind !== "Deployment") continue;
        const { replicas, template } = (object as KubeObject as Deployment).spec;
        assert.deepEqual([replicas, template.spec.containers[0]?.image], [2, images.get(name)]);
      }
    }
  }
}
