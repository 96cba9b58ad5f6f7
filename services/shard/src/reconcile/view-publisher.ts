import { APP_VIEW_TTL_MS, type ManagedResource } from "@flotilla/proto";
import { type Job, yieldToEventLoop } from "@flotilla/runtime";
import type { Compared, Comparison } from "../core/compare/verdict.ts";
import type { Action } from "../core/effects.ts";
import type { AppSnapshot } from "../core/snapshot.ts";
import { managedResource } from "../core/status/managed-resource.ts";
import { piecesOf } from "../core/status/pieces.ts";
import { type Published, planViews, viewInputs } from "../core/status/view-plan.ts";
import { DIFF_SLICE, type Differ } from "./differ.ts";
import type { DiffPiece, ViewsPort } from "./ports.ts";

const RETRY_MS = 10_000;

/** Keeps one app's tree and diffs in Redis, and writes nothing twice. Its methods return when to come back. */
export class ViewPublisher {
  #published: Published | undefined;

  constructor(
    private readonly views: ViewsPort,
    private readonly differ: Differ,
    private readonly instance: string,
  ) {}

  /** Redis may no longer hold what was written. */
  forget(): void {
    this.#published = undefined;
  }

  async publish(
    snapshot: AppSnapshot,
    { comparison, tree, isRequested, diffDelayMs }: Extract<Action, { kind: "publish" }>,
    job: Job,
  ): Promise<number> {
    const { views, instance } = this;
    if (views.isAway()) return Number.POSITIVE_INFINITY;
    const treeJson = JSON.stringify(tree);
    const last = this.#published;
    const plan = planViews(last, {
      inputs: viewInputs(comparison, treeJson, snapshot.settings, this.differ.count),
      objects: comparison.resources.length,
      isRequested,
      diffDelayMs,
      nowMs: snapshot.nowMs,
      renderEndedMs: snapshot.renders.latest.endedMs,
    });
    if (plan.renew && (await views.renew(instance, plan.renew))) {
      if (this.#published === last) this.#published = { ...plan.next, stored: plan.renew };
      return APP_VIEW_TTL_MS / 2;
    }
    const managed = plan.writeManaged
      ? piecesOf(comparison, snapshot.settings, snapshot.schemaChanges).map(({ key, resources }) => ({
          key,
          make: () => this.#managedResources(snapshot, comparison.desired, resources, job),
        }))
      : undefined;
    const written = await views.write(instance, plan.writeTree ? treeJson : undefined, managed);
    this.#published = written && { ...plan.next, stored: { ...plan.next.stored, ...written } };
    return written ? (plan.managedDueInMs ?? APP_VIEW_TTL_MS / 2) : RETRY_MS;
  }

  async publishEmpty(): Promise<number> {
    this.forget();
    return (await this.views.write(this.instance, "{}", [])) ? Number.POSITIVE_INFINITY : RETRY_MS;
  }

  async #managedResources(
    snapshot: AppSnapshot,
    desired: Comparison["desired"],
    compared: readonly Compared[],
    job: Job,
  ): ReturnType<DiffPiece["make"]> {
    const resources: ManagedResource[] = [];
    let isLasting = true;
    for (const resource of compared) {
      if (resources.length % DIFF_SLICE === DIFF_SLICE - 1) await yieldToEventLoop();
      const { placed, present, status, answer } = resource;
      let diff = answer?.kind === "diffed" ? answer.diff : undefined;
      if (!answer && desired && placed && present && (status === "Synced" || status === "OutOfSync")) {
        // Without its verdict, the next comparison repeats a diff that fails now, and reports it.
        const giveUp = (): undefined => void this.differ.verdicts.delete(placed.manifest);
        diff = await this.differ.diff(snapshot, { desired, placed, present }, job).catch(giveUp);
        isLasting &&= diff !== undefined;
      }
      resources.push(managedResource(resource, desired, diff, snapshot.settings));
    }
    return { resources, isLasting };
  }
}
