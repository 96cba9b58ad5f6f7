import { type Hub, type HubChange, ScopedWatch } from "@flotilla/hub";
import { Kinds } from "@flotilla/kube";
import { type Application, qualifiedName, type Settings } from "@flotilla/proto";
import { type Logger, onAbort } from "@flotilla/runtime";
import type { AppsWorker } from "./cluster-worker.ts";

/** An Application and the server that its destination meant when it was read. */
interface Routed {
  readonly app: Application;
  readonly server: string;
}

/** Watches the hub's Applications, keeps only those of this shard's clusters, and hands each to its worker. */
export class AppRouter {
  readonly workers = new Map<string, AppsWorker>();
  readonly #watch: ScopedWatch<Application, Routed>;
  /** The watch reports an app that is no longer ours just as it does a deleted one. */
  readonly #movedAway = new Set<string>();
  #settings: Settings;
  #addresses = "";

  constructor(
    private readonly hub: Hub,
    private readonly context: { readonly log: Logger; readonly signal: AbortSignal },
  ) {
    this.#settings = hub.settings;
    this.#watch = new ScopedWatch<Application, Routed>(hub, Kinds.application, {
      ...context,
      transform: (app) => this.#route(app),
    });
    this.#watch.onChange(({ key, previous, current }) => {
      const why = current || this.#movedAway.delete(key) ? "moved" : "deleted";
      if (previous && previous.server !== current?.server)
        this.workers.get(previous.server)?.remove(key, why);
      if (current) this.workers.get(current.server)?.put(current.app);
    });
    hub.onChange((change) => this.#hubChanged(change));
  }

  observe(app: Application): void {
    this.#watch.observe(app);
  }

  /** Routes the apps of `server` to a new worker until `signal` aborts. */
  open(server: string, signal: AbortSignal, create: (appsKnown: Promise<void>) => AppsWorker): AppsWorker {
    // The worker is registered before this list can begin.
    const worker = create(Promise.resolve().then(() => this.#watch.relist(signal)));
    this.workers.set(server, worker);
    for (const routed of this.#watch.items.values()) if (routed.server === server) worker.put(routed.app);
    onAbort(signal, () => {
      if (this.workers.get(server) === worker) this.workers.delete(server);
      this.#relist();
    });
    return worker;
  }

  #route(app: Application): Routed | undefined {
    const resolved = this.hub.clusters.resolve(app.spec?.destination ?? {});
    if (resolved.kind !== "cluster" || !this.workers.has(resolved.cluster.server)) {
      if (this.#watch.get(qualifiedName(app))) this.#movedAway.add(qualifiedName(app));
      return undefined;
    }
    delete app.metadata.managedFields;
    return { app, server: resolved.cluster.server };
  }

  #relist(): void {
    // It rejects only at shutdown.
    if (!this.context.signal.aborted) this.#watch.relist().catch(() => undefined);
  }

  #hubChanged(change: HubChange): void {
    const workers = [...this.workers.values()];
    if (change === "clusters") this.#followNames();
    if (change === "repositories") for (const worker of workers) worker.repositoriesChanged();
    if (change === "settings" && this.hub.settings !== this.#settings) {
      this.#settings = this.hub.settings;
      for (const worker of workers) worker.settingsChanged();
    } else if (change !== "clusters") for (const worker of workers) worker.wakeAll();
  }

  /** An app that names its cluster moves when the name does, without any event of its own. */
  #followNames(): void {
    const clusters = [...this.hub.clusters.clusters.values()];
    const ours = new Set(clusters.filter(({ server }) => this.workers.has(server)).map(({ name }) => name));
    const addresses = clusters
      .flatMap(({ name, server }) => (ours.has(name) ? [`${name} ${server}`] : []))
      .join();
    if (addresses !== this.#addresses) this.#relist();
    this.#addresses = addresses;
  }
}
