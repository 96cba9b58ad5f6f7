import assert from "node:assert/strict";
import type { FleetView } from "@flotilla/proto";
import { type FaultProxy, type Service, waitFor } from "@flotilla/sandbox";
import { configMap } from "../manifests.ts";
import type { StartOptions } from "../processes.ts";
import type { World, WorldCluster } from "../world.ts";

/** Generous, because tests assert outcomes on a loaded machine. The benchmark reports the times. */
export const PATIENCE = { timeoutMs: 120_000, intervalMs: 50 };

export type RigOptions = {
  readonly clusters: number;
  /** One entry for each shard, which are named `shard-1` and up. */
  readonly shards: readonly StartOptions[];
  /** For every process. */
  readonly common?: StartOptions;
};

/** A cluster behind a proxy of its own, with one app of the same name that holds one ConfigMap. */
export type ProxiedCluster = WorldCluster & { readonly proxy: FaultProxy };

export async function secondsOf(work: () => Promise<unknown>): Promise<number> {
  const startedAtMs = performance.now();
  await work();
  return (performance.now() - startedAtMs) / 1000;
}

/** A fleet of real processes on default settings, with the means to see whether each cluster is served. */
export class Rig {
  readonly world: World;
  readonly clusters: readonly ProxiedCluster[];
  readonly coordinator: Service;
  readonly repoServer: Service;
  readonly shards: readonly Service[];
  #version = 0;

  /** `world` must have no clusters yet. Resolves once every app is synced and no cluster is moving. */
  static async start(world: World, { clusters: count, shards, common }: RigOptions): Promise<Rig> {
    const clusters: ProxiedCluster[] = [];
    for (let index = 1; index <= count; index++) {
      const proxy = await world.faultProxy();
      clusters.push({ ...(await world.addCluster(`site-${index}`, { via: proxy.access })), proxy });
    }
    const [repoServer, ...started] = await Promise.all([
      world.flotilla.start("repo-server", common),
      ...shards.map((options) => world.flotilla.start("shard", { ...common, ...options })),
    ]);
    // With the shards in place first, the first placement is the final one.
    await Promise.all(started.map((shard) => shard.ready()));
    const rig = new Rig(
      world,
      clusters,
      await world.flotilla.start("coordinator", common),
      repoServer,
      started,
    );
    const revision = await rig.commit();
    await Promise.all(
      clusters.map((cluster) => world.apps.create(cluster.name, { cluster, source: { path: "app" } })),
    );
    await rig.deployed(revision);
    await rig.atRest(shards.length);
    return rig;
  }

  private constructor(
    world: World,
    clusters: ProxiedCluster[],
    coordinator: Service,
    repoServer: Service,
    shards: Service[],
  ) {
    this.world = world;
    this.clusters = clusters;
    this.coordinator = coordinator;
    this.repoServer = repoServer;
    this.shards = shards;
  }

  shard(id: string | undefined): Service {
    const shard = this.shards.find(({ name }) => name === id);
    assert(shard, `there is no shard ${id}`);
    return shard;
  }

  view(): Promise<FleetView> {
    return this.coordinator.json<FleetView>("/api/v1/fleet");
  }

  until(what: string, holds: (view: FleetView) => boolean): Promise<FleetView> {
    const probe = async (): Promise<FleetView> => {
      const view = await this.view();
      if (holds(view)) return view;
      const shards = view.shards.map(
        ({ id, state, clusters }) => `${id} is ${state} with ${clusters.length}`,
      );
      throw new Error([...shards, view.problem ?? ""].join("; "));
    };
    return waitFor(what, probe, { ...PATIENCE, intervalMs: 200 });
  }

  /** Waits until that many shards are active, each has a cluster, and every cluster is owned and loaded. */
  atRest(shards: number): Promise<FleetView> {
    return this.until(
      `${shards} shards to be at rest`,
      (view) =>
        !view.problem &&
        view.shards.filter(({ state, clusters }) => state === "active" && clusters.length > 0).length ===
          shards &&
        view.clusters.every(
          ({ state, cache }) => state === "owned" && cache !== "loading" && cache !== undefined,
        ),
    );
  }

  /** Shard ids by cluster name. */
  async owners(): Promise<Record<string, string | undefined>> {
    return Object.fromEntries((await this.view()).clusters.map(({ name, shard }) => [name, shard]));
  }

  async clustersOf(shardId: string): Promise<ProxiedCluster[]> {
    const owners = await this.owners();
    return this.clusters.filter(({ name }) => owners[name] === shardId);
  }

  /** The reasons of the moves since the first placement. */
  async moveReasons(): Promise<string[]> {
    const reasons = (await this.view()).moves.map(({ reason }) => reason);
    return [...new Set(reasons)].filter((reason) => reason !== "assigned").sort();
  }

  /** Commits a change to every app. */
  commit(): Promise<string> {
    const data = { owner: "git", version: String(++this.#version) };
    return this.world.repo.commit({ "app/settings.yaml": configMap("settings", data) });
  }

  async deployed(revision: string): Promise<void> {
    const state = { sync: "Synced", revision, phase: "Succeeded" } as const;
    await Promise.all(this.clusters.map(({ name }) => this.world.apps.waitFor(name, state, PATIENCE)));
  }

  async uids(): Promise<(string | undefined)[]> {
    const get = ({ objects, namespace }: ProxiedCluster) => objects.get("ConfigMap", namespace, "settings");
    return (await Promise.all(this.clusters.map(get))).map(({ metadata }) => metadata.uid);
  }

  /** Edits each cluster's ConfigMap by hand, and resolves once every edit has been reverted. */
  async heal(clusters: readonly WorldCluster[] = this.clusters, name = "settings"): Promise<void> {
    const healOne = async ({ objects, namespace }: WorldCluster): Promise<void> => {
      await objects.patch("ConfigMap", namespace, name, { data: { owner: "hand" } });
      const reverted = async (): Promise<boolean> =>
        (await objects.get<{ data: { owner: string } }>("ConfigMap", namespace, name)).data.owner === "git";
      await waitFor(`the hand edit in ${namespace} to be reverted`, reverted, PATIENCE);
    };
    await Promise.all(clusters.map(healOne));
  }
}
