import { isKubeError, Kinds, type ObjectName } from "@flotilla/kube";
import { API_ROOT, type ApiMigration, ArgoAnnotation } from "@flotilla/proto";
import { Semaphore, sleep, systemClock } from "@flotilla/runtime";
import { Coordinator } from "../coordinator/client.ts";
import type { Hub } from "../hub/connect.ts";
import { note } from "../output/print.ts";
import { oneLine } from "../output/text.ts";
import type { CoordinatorOptions, HubOptions, TimeoutOptions } from "../program/options.ts";

export interface HandoverOptions extends HubOptions, CoordinatorOptions, TimeoutOptions {
  readonly selector?: string;
  readonly appsets?: boolean;
  readonly dryRun?: boolean;
  readonly force?: boolean;
  /** Milliseconds. */
  readonly wait: number;
  readonly settle?: number;
}

/** A reason why a cluster cannot be moved now. With `isPassing`, it may end by itself within moments. */
export interface Obstacle {
  readonly message: string;
  readonly isPassing: boolean;
}

const POLL_MS = 500;
const PARALLEL_PATCHES = 16;
/** A write whose answer never came may still land for this long after its sender has stopped. */
export const WRITE_WINDOW_MS = 2_000;

/** What the moves of one command share: the hub, the coordinator's view, and the deadline. */
export class Handover {
  readonly #coordinator: Coordinator;
  readonly #patches = new Semaphore(PARALLEL_PATCHES);
  #nextView: Promise<ApiMigration> | undefined;

  constructor(
    readonly hub: Hub,
    readonly options: HandoverOptions,
    readonly signal: AbortSignal,
  ) {
    this.#coordinator = new Coordinator(options);
  }

  /** A view that is taken after this call. However many clusters are moving, there are two a second. */
  view(): Promise<ApiMigration> {
    this.#nextView ??= this.pause(POLL_MS).then(() => {
      this.#nextView = undefined;
      return this.#coordinator.get<ApiMigration>(`${API_ROOT}/migration?apps=not-same`, this.signal);
    });
    return this.#nextView;
  }

  async appsOf(cluster: string): Promise<ApiMigration["apps"]> {
    const path = `${API_ROOT}/migration?${new URLSearchParams({ cluster })}`;
    return (await this.#coordinator.get<ApiMigration>(path, this.signal)).apps;
  }

  pause(ms: number): Promise<void> {
    return sleep(systemClock, ms, this.signal);
  }

  say(subject: string, text: string): void {
    note(oneLine(`${subject}: ${text}`));
  }

  /** Returns once `find` sees no obstacle, or under `--force`. Throws one that lasts, or that outlasts `--wait`. */
  async whenClear(
    find: (view: ApiMigration) => Obstacle | undefined,
    hurry?: (view: ApiMigration) => Promise<void>,
  ): Promise<void> {
    const { force, dryRun, wait } = this.options;
    for (const untilMs = systemClock.nowMs() + wait; !force; ) {
      const view = await this.view();
      const obstacle = find(view);
      if (!obstacle) return;
      if (!obstacle.isPassing || systemClock.nowMs() >= untilMs)
        throw new Error(`${obstacle.message}; --force goes ahead anyway`);
      if (!dryRun) await hurry?.(view);
    }
  }

  /** Waits for Flotilla's own word that it has seen a change. Only `--force` goes on without it, after `--wait`. */
  async whenConfirmed(subject: string, isConfirmed: (view: ApiMigration) => boolean): Promise<void> {
    const { force, wait } = this.options;
    const untilMs = force ? systemClock.nowMs() + wait : Number.POSITIVE_INFINITY;
    while (!isConfirmed(await this.view()))
      if (systemClock.nowMs() >= untilMs)
        return this.say(subject, "going on although Flotilla has not confirmed that it has seen the change");
  }

  /** Sets annotations, or removes those that are null. An app that has gone is passed over. */
  async annotateApps(
    apps: readonly ObjectName[],
    annotations: Readonly<Record<string, string | null>>,
  ): Promise<void> {
    const { hub, signal } = this;
    const annotate = ({ namespace, name }: ObjectName): Promise<unknown> =>
      hub.kube
        .patch(Kinds.application, { namespace, name }, { metadata: { annotations } }, { signal })
        .catch((error: unknown) => {
          if (!isKubeError(error, "NotFound")) throw error;
        });
    await Promise.all(apps.map((app) => this.#patches.run(signal, () => annotate(app))));
  }

  refresh(apps: readonly ObjectName[]): Promise<void> {
    return this.annotateApps(apps, { [ArgoAnnotation.refresh]: "normal" });
  }
}
