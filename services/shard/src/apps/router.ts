import {
  type AppOutline,
  type Hub,
  type HubChange,
  isOutline,
  mayBeDeleting,
  outlineOfEvent,
  ScopedWatch,
} from "@flotilla/hub";
import { EMPTY_LIST, Kinds } from "@flotilla/kube";
import {
  type Application,
  type Destination,
  qualifiedName,
  type Settings,
  splitAppKey,
} from "@flotilla/proto";
import {
  abortable,
  type Clock,
  childScope,
  type Logger,
  onAbort,
  type Scope,
  WeakValues,
} from "@flotilla/runtime";
import { Peers } from "../dependencies/peers.ts";
import type { Assignment } from "../ownership/assignment.ts";
import { asNeighbour } from "../parts/neighbours.ts";
import type { HubWatch } from "../parts/tenure.ts";
import type { AppsController } from "./controller.ts";

/** An Application of one of this shard's clusters, and the server that it resolved to. */
interface Kept {
  readonly app: Application;
  readonly server: string;
  /** False where another shard serves the app, and only what `asNeighbour` leaves of it is kept. */
  readonly isWhole: boolean;
}

/** Of any other Application only this is kept. Those with one destination share the value. */
interface Foreign {
  readonly app?: undefined;
  readonly destination: Destination;
}

type Routed = Kept | Foreign;

/**
 * Watches the hub's Applications, and hands those of this shard's clusters to their controllers. The events
 * of the others are not parsed unless an app here depends on them, and a shard that has no cluster does not watch at all.
 */
export class AppRouter {
  /** By assignment id. */
  readonly controllers = new Map<string, AppsController>();
  readonly peers: Peers;
  #watch: ScopedWatch<Application | AppOutline, Routed>;
  /** Set while the watch runs. */
  #watching: Scope | undefined;
  /** A shard may hold several parts of a cluster, and the whole of it too while it is being split or joined. */
  readonly #byServer = new Map<string, Set<AppsController>>();
  readonly #foreign = new WeakValues<string, Foreign>();
  #settings: Settings;
  #isWatchingAll = false;
  #isRerouteDue = false;
  /** Set only while the plan that started the watch is being followed. Its other assignments need no check beyond this list. */
  #newList: Promise<void> | undefined;

  constructor(
    private readonly hub: Hub,
    private readonly context: { readonly clock: Clock; readonly log: Logger; readonly signal: AbortSignal },
  ) {
    this.#settings = hub.settings;
    this.peers = new Peers(
      {
        has: (key) => this.#watch.get(key) !== undefined,
        read: (key, signal) => hub.client.find<Application>(Kinds.application, splitAppKey(key), { signal }),
        observe: (app) => this.observe(app),
        clusterOf(destination) {
          const resolved = hub.clusters.resolve(destination);
          return resolved.kind === "cluster" ? resolved.cluster : undefined;
        },
      },
      context.clock,
    );
    // This list shows that the shard may read Applications, which its readiness depends on.
    this.#watch = this.#startWatch(EMPTY_LIST.fieldSelector);
    this.#watch.whenSynced().then(
      () => this.#stopIfIdle(),
      () => undefined,
    );
    hub.onChange((change) => this.#hubChanged(change));
  }

  get watch(): HubWatch {
    return {
      catchUp: (signal) => this.#watch.catchUp(signal),
      check: (signal) => this.#watch.check(signal),
    };
  }

  get sinceContactMs(): number {
    return this.#watch.status().sinceContactMs;
  }

  observe(app: Application): void {
    this.#watch.observe(app);
  }

  /** Routes an assignment's apps to a new controller, until the assignment ends. */
  open(
    { id, signal, cluster: { server } }: Assignment,
    create: (appsKnown: Promise<void>) => AppsController,
  ): AppsController {
    if (!this.#isWatchingAll) this.#watchAll();
    // The controller is registered before the list's first page comes, or the check can begin.
    const appsKnown = this.#newList
      ? abortable(this.#newList, signal)
      : Promise.resolve().then(() => this.#watch.check(signal));
    // If `create` throws, nobody waits for it.
    appsKnown.catch(() => undefined);
    const controller = create(appsKnown);
    this.controllers.set(id, controller);
    this.#byServer.set(server, new Set([...this.#at(server), controller]));
    for (const routed of this.#watch.items.values())
      if (routed.app && routed.server === server) hand(routed, controller);
    onAbort(signal, () => {
      if (this.controllers.get(id) === controller) this.controllers.delete(id);
      this.#byServer.get(server)?.delete(controller);
      if (this.#byServer.get(server)?.size === 0) this.#byServer.delete(server);
      if (!this.#stopIfIdle()) this.#rerouteSoon();
    });
    return controller;
  }

  #watchAll(): void {
    const watch = this.#startWatch();
    [this.#watch, this.#isWatchingAll] = [watch, true];
    this.#newList = watch.whenSynced().then(async () => {
      // A cluster's name may have moved while the pages came.
      this.#reroute();
      if (this.#lacksSome()) await watch.check();
    });
    queueMicrotask(() => {
      this.#newList = undefined;
    });
  }

  #startWatch(fieldSelector?: string): ScopedWatch<Application | AppOutline, Routed> {
    const { hub, context } = this;
    this.#watching?.abort();
    this.#watching = childScope(context.signal);
    const watch = new ScopedWatch<Application | AppOutline, Routed>(hub, Kinds.application, {
      log: context.log,
      signal: this.#watching.signal,
      fieldSelector,
      skim: (line) => this.#skim(line),
      transform: (app) => {
        if (isOutline(app)) this.peers.note(app.metadata);
        else this.peers.put(app);
        return this.#route(app);
      },
      isIncomplete: (routed) => this.#isIncomplete(routed),
      onWithdrawn: (key) => this.peers.remove(key),
    });
    watch.onChange(({ key, previous, current }) => {
      if (!current) this.peers.remove(key);
      if (previous?.app && (!current?.app || previous.server !== current.server))
        for (const controller of this.#at(previous.server))
          controller.remove(key, current ? "moved" : "deleted");
      if (!current?.app) return;
      // A list routes each app as its page comes, and its cluster's name may have moved since.
      if (this.#heldServer(current.app.spec.destination) !== current.server) this.#rerouteSoon();
      else for (const controller of this.#at(current.server)) hand(current, controller);
    });
    return watch;
  }

  /** Undefined where the event must be parsed. */
  #skim(line: Buffer): Application | AppOutline | undefined {
    const outline = outlineOfEvent(line);
    if (!outline) return undefined;
    const key = qualifiedName(outline);
    // The answer to this shard's own save has often brought the same version already.
    const known = this.#watch.get(key);
    if (
      known?.app &&
      known.isWhole &&
      known.app.metadata.resourceVersion === outline.metadata.resourceVersion
    )
      return known.app;
    if (this.#heldServer(outline.spec.destination) !== undefined) return undefined;
    const { peers } = this;
    return peers.isInUse && (peers.isFollowed(key) || mayBeDeleting(line)) ? undefined : outline;
  }

  /** Returns whether the watch has stopped. */
  #stopIfIdle(): boolean {
    if (this.controllers.size > 0 && !this.context.signal.aborted) return false;
    this.#watching?.abort();
    [this.#watching, this.#isWatchingAll] = [undefined, false];
    this.peers.forgetAnnotations();
    this.#watch.revise((routed) => (routed.app ? this.#asForeign(routed.app.spec.destination) : routed));
    return true;
  }

  #at(server: string): Iterable<AppsController> {
    return this.#byServer.get(server) ?? [];
  }

  #isCovered(app: Application, server: string): boolean {
    return [...this.#at(server)].some((controller) => controller.covers(app));
  }

  #heldServer(destination: Destination): string | undefined {
    const resolved = this.hub.clusters.resolve(destination);
    const server = resolved.kind === "cluster" ? resolved.cluster.server : undefined;
    return server !== undefined && this.#byServer.has(server) ? server : undefined;
  }

  #route(app: Application | AppOutline): Routed {
    const destination = app.spec?.destination ?? {};
    const server = this.#heldServer(destination);
    if (server === undefined || isOutline(app)) return this.#asForeign(destination);
    if (!this.#isCovered(app, server)) return { app: asNeighbour(app), server, isWhole: false };
    // `delete` would turn the metadata into a hash table of five times the size.
    const { managedFields: _managed, ...metadata } = app.metadata;
    app.metadata = metadata;
    return { app, server, isWhole: true };
  }

  #asForeign({ server, name }: Destination): Foreign {
    return this.#foreign.share(JSON.stringify([server, name]), () => ({ destination: { server, name } }));
  }

  #isIncomplete(routed: Routed): boolean {
    if (!routed.app) return this.#heldServer(routed.destination) !== undefined;
    return !routed.isWhole && this.#isCovered(routed.app, routed.server);
  }

  /** A plan can end hundreds of assignments at once. Visiting every app of the fleet for each would outlast the lease. */
  #rerouteSoon(): void {
    if (this.#isRerouteDue) return;
    this.#isRerouteDue = true;
    queueMicrotask(() => {
      this.#isRerouteDue = false;
      this.#reroute();
    });
  }

  /** Drops the apps that are no longer this shard's. It sends no request. */
  #reroute(): void {
    this.#watch.revise((routed) => {
      if (!routed.app) return routed;
      const { app, server, isWhole } = routed;
      const hasMoved = this.#heldServer(app.spec.destination) !== server;
      if (!isWhole) return hasMoved ? this.#asForeign(app.spec.destination) : routed;
      return hasMoved || !this.#isCovered(app, server) ? this.#route(app) : routed;
    });
  }

  #hubChanged(change: HubChange): void {
    const controllers = [...this.controllers.values()];
    if (change === "clusters") this.#followNames();
    if (change === "repositories") for (const controller of controllers) controller.repositoriesChanged();
    if (change === "writeBlock") for (const controller of controllers) controller.controllersChanged();
    if (change === "settings" && this.hub.settings !== this.#settings) {
      this.#settings = this.hub.settings;
      for (const controller of controllers) controller.settingsChanged();
    } else if (change !== "clusters") for (const controller of controllers) controller.wakeAll();
  }

  /** An app that names its cluster moves when the name does, without any event of its own. */
  #followNames(): void {
    this.#reroute();
    // It rejects only at shutdown.
    if (this.#lacksSome()) this.#watch.check().catch(() => undefined);
  }

  #lacksSome(): boolean {
    return [...new Set(this.#watch.items.values())].some((routed) => this.#isIncomplete(routed));
  }
}

function hand({ app, isWhole }: Kept, controller: AppsController): void {
  if (isWhole && controller.covers(app)) controller.put(app);
  else controller.putNeighbour(isWhole ? asNeighbour(app) : app);
}
