import { isKubeError, Kinds } from "@flotilla/kube";
import { type Application, ArgoAnnotation, type FleetView, formatDuration } from "@flotilla/proto";
import { type Job, KeyedQueue, type Lane, type Outcome, onAbort } from "@flotilla/runtime";
import type { CoordinatorContext } from "../context.ts";
import { type Unserved, unservedPatch } from "./unserved-patch.ts";

/** An app and its cluster's Secret are often created together, and their watches are not in step. */
const SETTLE_MS = 1_500;

/** Speaks for the apps that no shard serves: those with no such cluster, and those whose cluster has no owner. */
export class UnservedApps {
  readonly #context: CoordinatorContext;
  readonly #unownedAfterMs: number;
  /** By server. A standby keeps these too, so that the wait does not start again with a new leader. */
  #unownedSinceMs = new Map<string, number>();
  /** The message for each cluster that has waited too long. */
  #overdue = new Map<string, string>();
  #lane: Lane | undefined;

  constructor(context: CoordinatorContext, unownedAfterMs: number) {
    this.#context = context;
    this.#unownedAfterMs = unownedAfterMs;
    context.apps.onChange(({ key, current }) =>
      current ? this.#review(key, current) : this.#lane?.forget(key),
    );
    context.hub.onChange((change) => (change === "clusters" || change === "writeBlock") && this.#reviewAll());
  }

  lead(term: AbortSignal): void {
    const { clock, log } = this.#context;
    const queue = new KeyedQueue({
      clock,
      workers: 4,
      jobDeadlineMs: 30_000,
      onSettled: ({ key, settlement }) => {
        if ("error" in settlement)
          log.warn({ err: settlement.error, app: key }, "cannot mark an unserved app");
      },
    });
    const lane = queue.openLane("unserved", (job) => this.#mark(job));
    this.#lane = lane;
    onAbort(term, () => lane.close());
    this.#reviewAll();
  }

  /** Call it about once a second. */
  observe({ clusters, shards, problem }: FleetView): void {
    if (problem || this.#unownedAfterMs === 0) return;
    const nowMs = this.#context.clock.nowMs();
    const silent = new Set(shards.filter(({ state }) => state === "silent").map(({ id }) => id));
    const [before, since, overdue] = [this.#overdue, new Map<string, number>(), new Map<string, string>()];
    for (const { server, name, shard, reason } of clusters) {
      if (shard !== undefined && !silent.has(shard)) continue;
      const sinceMs = this.#unownedSinceMs.get(server) ?? nowMs;
      since.set(server, sinceMs);
      if (nowMs - sinceMs < this.#unownedAfterMs) continue;
      const why = shard === undefined ? reason : `${shard} is silent, and no other shard can take it`;
      overdue.set(
        server,
        `no shard has served cluster ${name} for over ${formatDuration(this.#unownedAfterMs)}: ${why}`,
      );
    }
    [this.#unownedSinceMs, this.#overdue] = [since, overdue];
    if ([...overdue].some(([server, message]) => before.get(server) !== message)) this.#reviewAll();
  }

  #reviewAll(): void {
    for (const [key, app] of this.#context.apps.items) this.#review(key, app);
  }

  #review(key: string, app: Application): void {
    if (this.#lane && this.#isUnserved(app)) this.#lane.addAfter(key, SETTLE_MS);
  }

  #isUnserved({ metadata, spec }: Application): boolean {
    if (metadata.annotations?.[ArgoAnnotation.skipReconcile] === "true") return false;
    const resolved = this.#context.hub.clusters.resolve(spec?.destination ?? {});
    if (resolved.kind !== "cluster") return true;
    const { server, annotations } = resolved.cluster;
    return this.#overdue.has(server) && annotations[ArgoAnnotation.skipReconcile] !== "true";
  }

  #why({ spec }: Application): Unserved {
    const { hub } = this.#context;
    const resolved = hub.clusters.resolve(spec?.destination ?? {});
    if (resolved.kind === "cluster")
      return { kind: "unowned", message: this.#overdue.get(resolved.cluster.server) ?? "" };
    // A Secret too broken to name its cluster could be this app's.
    const unnamed = hub.clusters.problems.some(
      ({ server, name }) => !(spec?.destination?.name ? name : server),
    );
    const doubtful = resolved.kind === "malformed" || (resolved.kind === "unknown" && unnamed);
    return { kind: doubtful ? "unreadable" : "gone", message: resolved.message };
  }

  async #mark({ key, signal }: Job): Promise<Outcome> {
    const { apps, hub, clock } = this.#context;
    const app = apps.get(key);
    if (!app || !this.#isUnserved(app) || hub.writeBlock()) return { kind: "done" };
    // A watch that is behind may just not have shown the cluster yet.
    if (!hub.status().fresh) return { kind: "done", requeueAfterMs: 5_000 };
    const now = new Date(clock.wallMs()).toISOString().replace(/\.\d+Z$/, "Z");
    const patch = unservedPatch(app, this.#why(app), now);
    try {
      if (patch.length > 0)
        await hub.client.patch(Kinds.application, app.metadata, patch, { patchType: "json", signal });
      return { kind: "done" };
    } catch (error) {
      // The change that caused a conflict brings the app here again.
      return isKubeError(error, "Conflict", "NotFound")
        ? { kind: "done" }
        : { kind: "fault", of: "hub", error };
    }
  }
}
