import type { AppIndex, Hub } from "@flotilla/hub";
import type { WantedCluster } from "@flotilla/ownership";
import { type Application, type Destination, groupBy, positionOf } from "@flotilla/proto";
import { Listeners } from "@flotilla/runtime";

/** The positions of the apps that name a cluster in one way, by app. */
type Demand = { readonly destination: Destination; readonly positions: Map<string, number> };

function destinationKey(app: Application | undefined): string | undefined {
  const destination = app?.spec?.destination;
  return destination && `${destination.server ?? ""} ${destination.name ?? ""}`;
}

/** The clusters that need an owner, each with its apps. */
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
    for (const [key, app] of apps.items) this.#count(key, app, true);
    apps.onChange(({ key, previous, current }) => {
      const [before, after] = [previous, current].map((app) => app?.spec?.destination?.namespace);
      if (destinationKey(previous) === destinationKey(current) && before === after) return;
      this.#count(key, previous, false);
      this.#count(key, current, true);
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
    const demandsOf = groupBy(this.#demands.values(), ({ destination }) => {
      const resolved = clusters.resolve(destination);
      return resolved.kind === "cluster" ? resolved.cluster.server : undefined;
    });
    const wanted = new Map<string, WantedCluster>();
    for (const { server, name, shard, secretName } of clusters.clusters.values()) {
      const demands = demandsOf.get(server) ?? [];
      const apps = demands.reduce((sum, { positions }) => sum + positions.size, 0);
      let sorted: number[] | undefined;
      const positions = (): number[] => {
        sorted ??= demands.flatMap((demand) => [...demand.positions.values()]).sort((a, b) => a - b);
        return sorted;
      };
      // The implicit in-cluster is always there, and is not worth a cache until an app uses it.
      if (secretName !== undefined || apps > 0)
        wanted.set(server, { name, preferredShard: shard, apps, positions });
    }
    return wanted;
  }

  #count(appKey: string, app: Application | undefined, isPresent: boolean): void {
    const key = destinationKey(app);
    if (!app || key === undefined) return;
    const demand = this.#demands.get(key) ?? { destination: app.spec.destination, positions: new Map() };
    const { positions } = demand;
    const first = positions.size === 0;
    if (isPresent) positions.set(appKey, positionOf(app));
    else positions.delete(appKey);
    if (positions.size > 0) this.#demands.set(key, demand);
    else this.#demands.delete(key);
    this.#cached = undefined;
    if (first || positions.size === 0) this.changes.emit();
  }

  #changed(): void {
    this.#cached = undefined;
    this.changes.emit();
  }
}
