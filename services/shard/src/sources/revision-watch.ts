import type { Hub } from "@flotilla/hub";
import {
  type Application,
  type ApplicationSource,
  ArgoAnnotation,
  projectOf,
  type RevisionReply,
} from "@flotilla/proto";
import { type Clock, childScope, inBackground, type Logger, type Scope, sleep } from "@flotilla/runtime";
import { POLL_SHARING_MS } from "../core/sources/polling.ts";
import { NEVER } from "../core/sources/render-state.ts";
import type { Rendered } from "../core/sources/rendered.ts";
import type { RenderSlot } from "./render-slot.ts";
import type { Renderer } from "./renderer.ts";

/** An app whose revisions are looked up for it. */
export interface Follower {
  readonly app: Application;
  readonly slots: { readonly latest: Pick<RenderSlot, "state" | "demand"> };
  wake(priority: "periodic"): void;
}

export interface RevisionWatchContext {
  readonly hub: Pick<Hub, "settings" | "onChange">;
  readonly renderer: Pick<Renderer, "resolve">;
  readonly clock: Clock;
  readonly log: Pick<Logger, "debug">;
  readonly signal: AbortSignal;
}

interface Following {
  readonly generatePaths: string | undefined;
  /** By repository URL, when a shared lookup last found the app's manifests current. */
  readonly confirmedMs: Map<string, number>;
  /** When something other than a revision last changed that could change the app's manifests. */
  changedMs: number;
}

interface Repository {
  readonly followers: Set<Follower>;
  loop: Scope;
}

/**
 * Looks each repository up once in a polling period, for all of a shard's apps. An app is woken only if its
 * manifests may be out of date. It then makes a lookup of its own, which also reports any failure.
 */
export class RevisionWatch {
  readonly #following = new Map<Follower, Following>();
  readonly #repositories = new Map<string, Repository>();
  #hubChangedMs = NEVER;

  constructor(private readonly context: RevisionWatchContext) {
    const { hub, clock } = context;
    const period = (): string => `${hub.settings.reconciliationMs} ${hub.settings.reconciliationJitterMs}`;
    let knownPeriod = period();
    hub.onChange((change) => {
      if (change === "clusters" || change === "writeBlock") return;
      this.#hubChangedMs = clock.nowMs();
      if (period() === knownPeriod) return;
      knownPeriod = period();
      for (const [url, repository] of this.#repositories) {
        repository.loop.abort();
        repository.loop = this.#startLoop(url, repository.followers);
      }
    });
  }

  /** Call it after each reconcile, since that may have rendered other sources. */
  follow(follower: Follower): void {
    const urls = new Set(follower.slots.latest.state.rendered?.pinned.sources.map(({ repoURL }) => repoURL));
    const generatePaths = follower.app.metadata.annotations?.[ArgoAnnotation.manifestGeneratePaths];
    const known = this.#following.get(follower);
    const isSame =
      known?.confirmedMs.size === urls.size && [...urls].every((url) => known.confirmedMs.has(url));
    if (isSame && known.generatePaths === generatePaths) return;
    this.forget(follower);
    const confirmedMs = new Map(Array.from(urls, (url) => [url, NEVER]));
    this.#following.set(follower, { generatePaths, confirmedMs, changedMs: known?.changedMs ?? NEVER });
    if (known && known.generatePaths !== generatePaths) this.outdate(follower);
    for (const url of urls) this.#followersOf(url).add(follower);
  }

  forget(follower: Follower): void {
    for (const url of this.#following.get(follower)?.confirmedMs.keys() ?? []) {
      const repository = this.#repositories.get(url);
      if (!repository?.followers.delete(follower) || repository.followers.size > 0) continue;
      repository.loop.abort();
      this.#repositories.delete(url);
    }
    this.#following.delete(follower);
  }

  /** Has the app rendered again at the next lookup, even at the same revision. */
  outdate(follower: Follower): void {
    if (!this.#following.has(follower)) this.follow(follower);
    const following = this.#following.get(follower);
    if (following) following.changedMs = this.context.clock.nowMs();
  }

  /** The app's manifests hold every commit that was pushed before this time, on the monotonic clock. */
  currentAtMs(follower: Follower): number {
    const confirmed = [...(this.#following.get(follower)?.confirmedMs.values() ?? [])];
    return Math.max(
      follower.slots.latest.state.currentAtMs,
      confirmed.length > 0 ? Math.min(...confirmed) : NEVER,
    );
  }

  #followersOf(url: string): Set<Follower> {
    const known = this.#repositories.get(url);
    if (known) return known.followers;
    const followers = new Set<Follower>();
    this.#repositories.set(url, { followers, loop: this.#startLoop(url, followers) });
    return followers;
  }

  #startLoop(url: string, followers: ReadonlySet<Follower>): Scope {
    const { hub, clock } = this.context;
    const loop = childScope(this.context.signal);
    const { reconciliationMs, reconciliationJitterMs } = hub.settings;
    inBackground("the lookups of a repository", loop.signal, async () => {
      // A period of 0 turns polling off, as in Argo CD.
      while (reconciliationMs > 0) {
        await sleep(clock, reconciliationMs + reconciliationJitterMs * Math.random(), loop.signal);
        // A lookup that hangs must not put off those of other branches.
        inBackground("a lookup of a repository", loop.signal, () =>
          this.#lookUp(url, followers, loop.signal),
        );
      }
    });
    return loop;
  }

  async #lookUp(url: string, followers: ReadonlySet<Follower>, signal: AbortSignal): Promise<void> {
    const { hub, renderer, clock, log } = this.context;
    const lookupMs = clock.nowMs() - Math.min(hub.settings.reconciliationMs / 2, POLL_SHARING_MS);
    const lookups = new Map<string, Promise<RevisionReply | undefined>>();
    const resolve = (source: ApplicationSource, project: string): Promise<RevisionReply | undefined> => {
      const key = JSON.stringify([project, source.chart, source.targetRevision, source.tagPrefix]);
      const lookup =
        lookups.get(key) ??
        renderer.resolve(source, project, lookupMs, signal).catch((err: unknown) => {
          signal.throwIfAborted();
          log.debug({ err }, "a shared lookup failed, so each of its apps makes its own");
          return undefined;
        });
      lookups.set(key, lookup);
      return lookup;
    };
    const check = async (follower: Follower): Promise<void> => {
      const { rendered, failure, settled } = follower.slots.latest.state;
      // Such an app is asking for itself already.
      if (!rendered || failure || !settled) return;
      const project = projectOf(follower.app.spec);
      const answers = rendered.pinned.sources.map(
        async (source, index) =>
          source.repoURL !== url || isRenderedAt(rendered, index, await resolve(source, project)),
      );
      this.#conclude(follower, url, lookupMs, (await Promise.all(answers)).every(Boolean));
    };
    await Promise.all(Array.from(followers, check));
  }

  #conclude(follower: Follower, url: string, lookupMs: number, isSame: boolean): void {
    const following = this.#following.get(follower);
    if (!following?.confirmedMs.has(url)) return;
    const { latest } = follower.slots;
    const changedMs = Math.max(this.#hubChangedMs, following.changedMs);
    if (isSame && changedMs <= latest.state.currentAtMs) return void following.confirmedMs.set(url, lookupMs);
    latest.demand(Math.max(lookupMs, changedMs));
    follower.wake("periodic");
  }
}

function isRenderedAt(
  { pinned, renderer }: Rendered,
  index: number,
  reply: RevisionReply | undefined,
): boolean {
  return reply !== undefined && reply.revision === pinned.revisions[index] && reply.renderer === renderer;
}
