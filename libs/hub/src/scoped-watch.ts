import { matchesNamespace } from "@flotilla/engine";
import {
  type HasMetadata,
  Reflector,
  type ReflectorChange,
  type ReflectorOptions,
  type ReflectorStatus,
  type ResourceType,
} from "@flotilla/kube";
import { abortable, type Cancel, childScope, Listeners, type Logger, type Scope } from "@flotilla/runtime";
import type { Hub } from "./hub.ts";

export type ScopedWatchOptions<Raw, Item> = Pick<
  ReflectorOptions<Raw, Item>,
  "skim" | "isIncomplete" | "fieldSelector" | "onWithdrawn"
> & {
  readonly signal: AbortSignal;
  readonly log: Logger;
  /** As a `Reflector`'s. */
  readonly transform: (object: Raw) => Item | undefined;
  /** The service is ready on a hub that has no CRD for the kind. */
  readonly mayLackKind?: boolean;
};

const NOT_STARTED: ReflectorStatus = {
  synced: false,
  fresh: false,
  sinceContactMs: 0,
  staleForMs: 0,
  lastError: undefined,
};

/**
 * A `Reflector` over the hub's namespace and those that `application.namespaces` adds. It starts once
 * the hub is loaded and follows that setting. It needs cluster-wide rights only while the setting is used.
 * While it cannot list, `hub.problem()` says so.
 */
export class ScopedWatch<Raw extends HasMetadata, Item> {
  #active: { readonly reflector: Reflector<Raw, Item>; readonly scope: Scope } | undefined;
  #loading: Scope | undefined;
  #newest: Reflector<Raw, Item> | undefined;
  #patterns: string | undefined;
  readonly #changes = new Listeners<ReflectorChange<Item>>();
  readonly #swaps = new Listeners();
  readonly #firstList = new Promise<void>((resolve) => this.#swaps.add(resolve));

  constructor(
    private readonly hub: Hub,
    readonly type: ResourceType,
    private readonly options: ScopedWatchOptions<Raw, Item>,
  ) {
    const cancel = hub.onChange((change) => change === "settings" && this.#follow());
    options.signal.addEventListener("abort", cancel, { once: true });
    hub.need(this, options.signal);
    if (hub.synced) this.#follow();
  }

  get mayLackKind(): boolean {
    return this.options.mayLackKind ?? false;
  }

  get synced(): boolean {
    return this.#active !== undefined;
  }

  get items(): ReadonlyMap<string, Item> {
    return this.#active?.reflector.items ?? new Map();
  }

  get(key: string): Item | undefined {
    return this.#active?.reflector.get(key);
  }

  status(): ReflectorStatus {
    return this.#newest?.status() ?? NOT_STARTED;
  }

  onChange(listener: (change: ReflectorChange<Item>) => void): Cancel {
    return this.#changes.add(listener);
  }

  whenSynced(signal: AbortSignal = this.options.signal): Promise<void> {
    return abortable(this.#firstList, signal);
  }

  /** Resolves once a list that began after this call is in place. */
  relist(signal: AbortSignal = this.options.signal): Promise<void> {
    return this.#onActive((reflector, within) => reflector.relist(within), signal);
  }

  /** As a `Reflector`'s. */
  check(signal: AbortSignal = this.options.signal): Promise<void> {
    return this.#onActive((reflector, within) => reflector.check(within), signal);
  }

  /** As a `Reflector`'s. */
  catchUp(signal: AbortSignal): Promise<void> {
    return this.#onActive((reflector, within) => reflector.catchUp(within), signal);
  }

  revise(change: (item: Item) => Item): void {
    this.#active?.reflector.revise(change);
  }

  observe(object: Raw): void {
    this.#active?.reflector.observe(object);
  }

  async #onActive(
    call: (reflector: Reflector<Raw, Item>, signal: AbortSignal) => Promise<void>,
    signal: AbortSignal,
  ): Promise<void> {
    await this.whenSynced(signal);
    for (;;) {
      const active = this.#active;
      const scope = childScope(signal, active?.scope.signal ?? signal);
      try {
        return active && (await call(active.reflector, scope.signal));
      } catch (error) {
        if (signal.aborted || active === this.#active) throw error;
      } finally {
        scope.release();
      }
    }
  }

  #follow(): void {
    const { namespace: home, client, settings } = this.hub;
    const patterns = settings.applicationNamespaces;
    if (patterns.join() === this.#patterns) return;
    this.#patterns = patterns.join();
    this.#loading?.abort();
    const scope = childScope(this.options.signal);
    const reflector = new Reflector<Raw, Item>(client, this.type, {
      signal: scope.signal,
      log: this.options.log,
      fieldSelector: this.options.fieldSelector,
      skim: this.options.skim,
      isIncomplete: this.options.isIncomplete,
      onWithdrawn: this.options.onWithdrawn,
      namespace: patterns.length > 0 ? undefined : home,
      transform: (object) => {
        const { namespace = "" } = object.metadata;
        return namespace === home || matchesNamespace(patterns, namespace)
          ? this.options.transform(object)
          : undefined;
      },
    });
    [this.#loading, this.#newest] = [scope, reflector];
    // It rejects if it is replaced or shut down before its first list.
    this.#swapWhenWhole(reflector, scope).catch(() => undefined);
  }

  /** More may be wanted of some items than when they were listed, and those in use must not be swapped for less. */
  async #swapWhenWhole(reflector: Reflector<Raw, Item>, scope: Scope): Promise<void> {
    const { isIncomplete } = this.options;
    await reflector.whenSynced();
    while (this.#active && isIncomplete && [...reflector.items.values()].some(isIncomplete))
      await reflector.check();
    this.#swap(reflector, scope);
  }

  #swap(reflector: Reflector<Raw, Item>, scope: Scope): void {
    if (scope.signal.aborted) return;
    const before = this.items;
    this.#active?.scope.abort();
    [this.#active, this.#loading] = [{ reflector, scope }, undefined];
    reflector.onChange((change) => this.#changes.emit(change));
    for (const key of new Set([...before.keys(), ...reflector.items.keys()])) {
      this.#changes.emit({ key, previous: before.get(key), current: reflector.get(key) });
    }
    this.#swaps.emit();
  }
}
