import {
  type Batches,
  describeAddress,
  type PruneTask,
  prunePropagation,
  type SyncAction,
  type SyncTask,
  scrubSecretValues,
  taskKey,
  taskResult,
  type WriteTask,
} from "@flotilla/engine";
import { isKubeError } from "@flotilla/kube";
import type { KubeObject, ResourceResult, SyncOperation } from "@flotilla/proto";
import { describeError, hasCode } from "@flotilla/runtime";
import type { AdmittedPass } from "../reconcile/pass.ts";
import type { SyncSession } from "./session.ts";
import type { Writer } from "./writer.ts";

/** A write that times out this often is the object's problem, such as a slow webhook, and not the network's. */
const MAX_TIMEOUTS = 3;

/** Runs `work` on each item, `limit` at a time. After a failure it starts no more, and settles the rest first. */
export async function inParallel<Item>(
  items: readonly Item[],
  limit: number,
  work: (item: Item) => Promise<void>,
): Promise<void> {
  const queue = items.toReversed();
  const lane = async (): Promise<void> => {
    try {
      for (let item = queue.pop(); item !== undefined; item = queue.pop()) await work(item);
    } finally {
      queue.length = 0;
    }
  };
  const ends = await Promise.allSettled(Array.from({ length: Math.min(limit, items.length) }, lane));
  for (const end of ends) if (end.status === "rejected") throw end.reason;
}

/** Whether an error says that this shard cannot work now, and nothing about the object. It fails no sync. */
export function isInterruption(pass: AdmittedPass, error: unknown): boolean {
  return (
    pass.job.signal.aborted ||
    hasCode(error, "fenced") ||
    isKubeError(error, "Unreachable", "TooManyRequests", "Timeout")
  );
}

/** Carries out a plan's actions, and records their results in the session. */
export class Executor {
  constructor(
    private readonly pass: AdmittedPass,
    private readonly session: Omit<SyncSession, "attempt" | "desired" | "tasks">,
    private readonly sync: SyncOperation,
    private readonly writer: Writer,
  ) {}

  /** Starts no action after `untilMs`. What is left over is in the next plan. */
  async run(batches: Batches, untilMs = Number.POSITIVE_INFINITY): Promise<void> {
    const { shard, job } = this.pass;
    const results = new Map(this.session.results);
    this.session.results = results;
    const perform = async (action: SyncAction): Promise<void> => {
      if (shard.clock.nowMs() > untilMs || this.session.isOutdated) return;
      if (action.kind === "releaseHook") await this.writer.release(action.address, action.live);
      else if (action.kind === "deleteHook")
        await this.writer.delete(action.address, action.live, "Background");
      else {
        const result = await this.#resultOf(action);
        if (result) results.set(taskKey(action.task), result);
      }
    };
    for (const batch of batches)
      await job.waitFor("cluster", inParallel(batch, shard.flags.applyConcurrency, perform));
  }

  async #resultOf(action: Extract<SyncAction, { task: SyncTask }>): Promise<ResourceResult | undefined> {
    const { task, live } = action;
    try {
      return action.kind === "prune"
        ? await this.#prune(action.task, action.live)
        : await this.#write(action.task, live);
    } catch (error) {
      const keepsTimingOut = isKubeError(error, "Timeout") && ++this.session.timeouts > MAX_TIMEOUTS;
      if (isInterruption(this.pass, error) && !keepsTimingOut) throw error;
      const reason = scrubSecretValues(describeError(error), [
        task.kind === "prune" ? undefined : task.target,
        live,
      ]);
      const named = reason.includes(task.address.name)
        ? reason
        : `${describeAddress(task.address)}: ${reason}`;
      return taskResult(task, "SyncFailed", "Failed", named);
    }
  }

  async #prune(task: PruneTask, live: KubeObject): Promise<ResourceResult> {
    const deleted =
      live.metadata.deletionTimestamp !== undefined ||
      (await this.writer.delete(task.address, live, prunePropagation(this.sync.syncOptions)));
    if (!deleted)
      return taskResult(task, "PruneSkipped", "Succeeded", "ignored (changed hands during the sync)");
    return taskResult(task, "Pruned", "Succeeded", this.sync.dryRun ? "pruned (dry run)" : "pruned");
  }

  /** Undefined where the plan was made from an outdated view, and must be made again. */
  async #write(task: WriteTask, cached: KubeObject | undefined): Promise<ResourceResult | undefined> {
    const { address, target } = task;
    const served = this.pass.apis.catalog.find(address.group, address.kind, address.version);
    if (this.sync.dryRun) return this.#dryRun(task, cached, served !== undefined);
    const type = served ?? (await this.writer.awaitKind(address));
    if (type?.namespaced === false && address.namespace) {
      // The project has judged it as a namespaced object, and its wave would look for it in a namespace.
      this.session.isOutdated = true;
      return undefined;
    }
    const live = task.kind === "namespace" ? this.session.namespace : cached;
    // Running a hook twice, or taking an old run for this one, is worth one read to rule out.
    if (task.kind === "hook" && !live && (await this.writer.read(address))) return undefined;
    const { changed, message } = await this.writer.write(address, target, live);
    if (task.kind === "namespace") return taskResult(task, "Synced", "Succeeded", message);
    if (changed) this.session.lastChange = { task, atMs: this.pass.shard.clock.nowMs() };
    return taskResult(task, "Synced", "Running", message);
  }

  async #dryRun(task: WriteTask, live: KubeObject | undefined, isServed: boolean): Promise<ResourceResult> {
    const unchecked = taskResult(
      task,
      "Synced",
      "Succeeded",
      `${task.address.kind.toLowerCase()}/${task.address.name} created (dry run)`,
    );
    if (task.kind === "hook" || !isServed) return unchecked;
    try {
      const { message } = await this.writer.write(
        task.address,
        task.target,
        task.kind === "namespace" ? this.session.namespace : live,
      );
      return taskResult(task, "Synced", "Succeeded", message);
    } catch (error) {
      const createsNamespace = [...this.session.results.values()].some(
        ({ kind, name }) => kind === "Namespace" && name === task.address.namespace,
      );
      if (isKubeError(error, "NotFound") && createsNamespace) return unchecked;
      throw error;
    }
  }
}
