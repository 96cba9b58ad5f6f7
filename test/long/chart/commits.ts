import { setTimeout as sleep } from "node:timers/promises";
import { ArgoAnnotation } from "@flotilla/proto";
import { configMap, type World, waitFor } from "../../support/index.ts";

export const PATIENCE = { timeoutMs: 180_000 };
const COMMIT_INTERVAL_MS = 1_000;

/** Gives each cluster of a world an app, and measures how long commits take to reach all of them. */
export class Commits {
  #count = 0;

  constructor(private readonly world: World) {}

  async createApps(): Promise<void> {
    await this.#commit();
    for (const cluster of this.world.clusters)
      await this.world.apps.create(cluster.name, { cluster, source: { path: "probe" } });
  }

  /** Commits, refreshes the apps as a webhook would, and returns the milliseconds until every cluster has the commit. */
  async land(): Promise<number> {
    const { clusters } = this.world;
    const commit = await this.#commit();
    const startedMs = performance.now();
    await Promise.all(clusters.map(({ name }) => this.#requestRefresh(name)));
    for (const { name, objects, namespace } of clusters) {
      const read = (): Promise<{ data: { commit: string } }> => objects.get("ConfigMap", namespace, "probe");
      await waitFor(
        `commit ${commit} on ${name}`,
        async () => (await read()).data.commit === commit,
        PATIENCE,
      );
    }
    return performance.now() - startedMs;
  }

  /** Lands one commit after another, at most one a second, until `isDone`, and returns the longest time that one took. */
  async landUntil(what: string, isDone: () => boolean | Promise<boolean>): Promise<number> {
    const deadlineMs = performance.now() + 2 * PATIENCE.timeoutMs;
    let worstMs = 0;
    do {
      if (performance.now() > deadlineMs) throw new Error(`Gave up waiting for ${what}`);
      const tookMs = await this.land();
      worstMs = Math.max(worstMs, tookMs);
      await sleep(Math.max(0, COMMIT_INTERVAL_MS - tookMs));
    } while (!(await isDone()));
    return worstMs;
  }

  /** A request changes nothing while the one before it is unanswered, and that one may have read the older commit. */
  async #requestRefresh(name: string): Promise<void> {
    const { apps } = this.world;
    await apps.waitFor(name, ({ metadata }) => !metadata.annotations?.[ArgoAnnotation.refresh], PATIENCE);
    await apps.requestRefresh(name);
  }

  async #commit(): Promise<string> {
    const commit = `${++this.#count}`;
    await this.world.repo.commit({ "probe/all.yaml": configMap("probe", { commit }) });
    return commit;
  }
}

export function inSeconds(ms: number): string {
  return `${(ms / 1000).toFixed(1)} s`;
}
