import type { AppIndex, Hub } from "@flotilla/hub";
import type { WantedCluster } from "@flotilla/ownership";
import type { Application, Destination } from "@flotilla/proto";
import { Listeners } from "@flotilla/runtime";

type Demand = { readonly destination: Destination; apps: number };

function destinationKey(app: Application | undefined): string | undefined {
  const destination = app?.spec?.destination;
  return destination && `${destination.server ?? ""} ${destination.name ?? ""}`;
}

/** The clusters that need an owner, each with its number of apps. */
export class WantedClusters {
  /** Fires when the set of clusters may have changed. */
  readonly changes = new Listeners();
  readonly #hub: Hub;
  readonly #apps: AppIndex;
  readonly #demands = new Map<string, Demand>();
  #cached: ReadonlyMap<string, WantedCluster> | undefined;

  constructor(hub: Hub, apps: AppIndex, signal: AbortSignal) {
    this.#hub = hub;
    this.#apps = apps;
    for (const app of apps.items.values()) this.#count(app, 1);
    apps.onChange(({ previous, current }) => {
      if (destinationKey(previous) === destinationKey(current)) return;
      this.#count(previous, -1);
      this.#count(current, 1);
    });
    hub.onChange((change) => change === "clusters" && this.#changed());
    apps.whenSynced(signal).then(
      () => this.#changed(),
      () => undefined, // Shut down before the first list.
    );
  }

  /** By server. Undefined until the hub has been read. */
  current(): ReadonlyMap<string, WantedCluster> | undefined {
    if (!this.#hub.synced || !this.#apps.synced) return undefined;
    this.#cached ??= this.#collect();
    return this.#cached;
  }

  #collect(): Map<string, WantedCluster> {
    const { clusters } = this.#hub;
    const appsOf = new Map<string, number>();
    for (const { destination, apps } of this.#demands.values()) {
      const resolved = clusters.resolve(destination);
      if (resolved.kind !== "cluster") continue;
      appsOf.set(resolved.cluster.server, (appsOf.get(resolved.cluster.server) ?? 0) + apps);
    }
    const wanted = new Map<string, WantedCluster>();
    for (const { server, name, shard, secretName } of clusters.clusters.values()) {
      const apps = appsOf.get(server) ?? 0;
      // The implicit in-cluster is always there, and is not worth a cache until an app uses it.
      if (secretName !== undefined || apps > 0) wanted.set(server, { name, preferredShard: shard, apps });
    }
    return wanted;
  }

  #count(app: Application | undefined, step: 1 | -1): void {
    const key = destinationKey(app);
    if (!app || key === undefined) return;
    const demand = this.#demands.get(key) ?? { destination: app.spec.destination, apps: 0 };
    const first = demand.apps === 0;
    demand.apps += step;
    if (demand.apps > 0) this.#demands.set(key, demand);
    else this.#demands.delete(key);
    this.#cached = undefined;
    if (first || demand.apps === 0) this.changes.emit();
  }

  #changed(): void {
    this.#cached = undefined;
    this.changes.emit();
  }
}
