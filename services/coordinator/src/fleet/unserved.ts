import { isKubeError, Kinds } from "@flotilla/kube";
import { type Application, type FleetView, isPaused, skipsReconcile } from "@flotilla/proto";
import { type Job, KeyedQueue, type LaneControl, type Outcome, onAbort } from "@flotilla/runtime";
import type { CoordinatorContext } from "../context.ts";
import { UnownedClusters } from "./unowned.ts";
import { type Unserved, unservedPatch } from "./unserved-patch.ts";

/** An app and its cluster's Secret are often created together, and their watches are not in step. */
const SETTLE_MS = 1_500;

/** Speaks for the apps that no shard serves: those with no such cluster, and those whose cluster has no owner. */
export class UnservedApps {
  readonly #context: CoordinatorContext;
  readonly #unowned: UnownedClusters;
  readonly #lane: LaneControl;
  /**
   * Without NATS nobody leads, so the coordinator that led last goes on speaking. It may be the only
   * one cut off, so it does not answer a shard that writes the status back.
   */
  #role: "standby" | "leader" | "last leader" = "standby";

  constructor(context: CoordinatorContext, unownedAfterMs: number) {
    const { apps, hub, clock, log } = context;
    this.#context = context;
    this.#unowned = new UnownedClusters(unownedAfterMs);
    const queue = new KeyedQueue({
      clock,
      workers: 4,
      jobDeadlineMs: 30_000,
      onSettled: ({ key, settlement }) => {
        if ("error" in settlement)
          log.warn({ err: settlement.error, app: key }, "cannot mark an unserved app");
      },
    });
    this.#lane = queue.openLane("unserved", (job) => this.#mark(job));
    onAbort(context.signal, () => this.#lane.close());
    apps.onChange(({ key, current }) => {
      if (!current) this.#lane.forget(key);
      else if (this.#role === "leader") this.#review(key, current);
    });
    hub.onChange((change) => (change === "clusters" || change === "writeBlock") && this.#reviewAll());
  }

  lead(term: AbortSignal): void {
    this.#role = "leader";
    onAbort(term, () => {
      this.#role = "last leader";
    });
    this.#reviewAll();
  }

  /** Call it about once a second. */
  observe(view: FleetView): void {
    if (this.#role === "last leader" && !view.problem) this.#role = "standby";
    if (this.#unowned.observe(view, this.#role === "last leader", this.#context.clock.nowMs()))
      this.#reviewAll();
  }

  #reviewAll(): void {
    for (const [key, app] of this.#context.apps.items) this.#review(key, app);
  }

  #review(key: string, app: Application): void {
    if (this.#isUnserved(app)) this.#lane.addAfter(key, SETTLE_MS);
  }

  #isUnserved(app: Application): boolean {
    const { metadata, spec } = app;
    if (this.#role === "standby" || skipsReconcile(metadata.annotations)) return false;
    const resolved = this.#context.hub.clusters.resolve(spec?.destination ?? {});
    if (resolved.kind !== "cluster") return true;
    const { server, annotations } = resolved.cluster;
    return this.#unowned.message(server, app) !== undefined && !isPaused(annotations);
  }

  #why(app: Application): Unserved {
    const { spec } = app;
    const { hub } = this.#context;
    const resolved = hub.clusters.resolve(spec?.destination ?? {});
    if (resolved.kind === "cluster")
      return { kind: "unowned", message: this.#unowned.message(resolved.cluster.server, app) ?? "" };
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
    if (!app || !this.#isUnserved(app)) return { kind: "done" };
    const resolved = hub.clusters.resolve(app.spec?.destination ?? {});
    if (hub.writeBlock(resolved.kind === "cluster" ? resolved.cluster : undefined)) return { kind: "done" };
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
