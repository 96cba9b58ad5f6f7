import { formatDuration, type KubeObject } from "@flotilla/proto";
import {
  countOf,
  degraded,
  HEALTHY,
  health,
  NOT_OBSERVED,
  progressing,
  type ResourceHealth,
  recordOf,
} from "../check.ts";
import { isUnobserved } from "./workloads.ts";

export type DaemonSetPolicy = {
  /** "strict" is Argo CD's rule: every desired pod is updated and available. */
  readonly mode: "tolerant" | "strict";
  /** The share of the desired pods that may be unavailable. */
  readonly tolerancePercent: number;
  /** How long a greater shortfall may go without improving. */
  readonly graceMs: number;
};

export const DEFAULT_DAEMON_SET_POLICY: DaemonSetPolicy = {
  mode: "tolerant",
  tolerancePercent: 10,
  graceMs: 600_000,
};

/** The best counts since the shortfall began, so that pods that flap do not pass for progress. */
export type Shortfall = { readonly sinceMs: number; readonly available: number; readonly updated: number };

/** What the object itself cannot tell. It holds for one generation of one object. */
export type DaemonSetMemory = {
  readonly uid: string;
  readonly generation: number;
  /** This generation's rollout has been seen to finish. */
  readonly finished: boolean;
  readonly shortfall?: Shortfall;
};

export type DaemonSetAssessment = {
  readonly health: ResourceHealth;
  /** Undefined when there is nothing to remember. */
  readonly memory: DaemonSetMemory | undefined;
  /** When the answer will change by itself. No event marks the end of the grace period. */
  readonly recheckAtMs?: number;
};

type Counts = {
  readonly desired: number;
  readonly scheduled: number;
  readonly updated: number;
  readonly available: number;
  /** Old pods stay until somebody deletes them, so there is no rollout to wait for. */
  readonly onDelete: boolean;
};

function countsOf(object: KubeObject): Counts {
  const status = recordOf(object.status);
  const desired = countOf(status.desiredNumberScheduled);
  return {
    desired,
    scheduled: countOf(status.currentNumberScheduled ?? desired),
    updated: countOf(status.updatedNumberScheduled),
    available: countOf(status.numberAvailable),
    onDelete: recordOf(recordOf(object.spec).updateStrategy).type === "OnDelete",
  };
}

function strictHealth({ desired, updated, available, onDelete }: Counts): ResourceHealth {
  if (onDelete) return HEALTHY;
  if (updated < desired) return progressing(`${updated} of ${desired} pods are updated`);
  return available < desired ? progressing(`${available} of ${desired} pods are available`) : HEALTHY;
}

/** Tells a rollout from nodes that come and go. `nowMs` is wall time, since the memory moves between processes. */
export function assessDaemonSet(
  object: KubeObject,
  remembered: DaemonSetMemory | undefined,
  policy: DaemonSetPolicy,
  nowMs: number,
): DaemonSetAssessment {
  if (isUnobserved(object)) return { health: NOT_OBSERVED, memory: undefined };
  const counts = countsOf(object);
  if (policy.mode === "strict") return { health: strictHealth(counts), memory: undefined };

  const { uid = "", generation = 0 } = object.metadata;
  const before = remembered?.uid === uid && remembered.generation === generation ? remembered : undefined;
  const { desired, scheduled, updated, available } = counts;
  const short = (desired - available) * 100 > desired * policy.tolerancePercent;
  // With no nodes nothing has been shown to work, so that does not finish a rollout.
  const finished = before?.finished === true || (desired > 0 && updated >= scheduled && !short);
  const shortfall = short ? nextShortfall(before?.shortfall, counts, nowMs) : undefined;
  const memory =
    finished || shortfall ? { uid, generation, finished, ...(shortfall && { shortfall }) } : undefined;

  const recheckAtMs = shortfall && shortfall.sinceMs + policy.graceMs;
  if (recheckAtMs !== undefined && nowMs >= recheckAtMs) {
    const message = `${available} of ${desired} pods are available, with no improvement for ${formatDuration(policy.graceMs)}`;
    return { health: degraded(message), memory };
  }
  return { health: tolerantHealth(counts, finished), memory, recheckAtMs };
}

function nextShortfall(before: Shortfall | undefined, counts: Counts, nowMs: number): Shortfall {
  const { available, updated, scheduled } = counts;
  // A rollout with a large `maxUnavailable` advances while the number available stands still.
  const improved =
    !before || available > before.available || (updated > before.updated && updated < scheduled);
  if (!improved) return before;
  return {
    // Whole seconds, as the annotation stores them.
    sinceMs: nowMs - (nowMs % 1000),
    available: Math.max(available, before?.available ?? 0),
    updated: Math.max(updated, before?.updated ?? 0),
  };
}

function tolerantHealth(counts: Counts, finished: boolean): ResourceHealth {
  const { desired, scheduled, updated, available, onDelete } = counts;
  if (desired === 0) return health("Healthy", "No nodes match");
  const availability = `${available} of ${desired} pods are available`;
  if (finished)
    return available < desired ? health("Healthy", `${availability}; the rollout has finished`) : HEALTHY;
  if (onDelete) return available < desired ? health("Healthy", availability) : HEALTHY;
  return progressing(
    updated < scheduled ? `${updated} of ${scheduled} scheduled pods are updated` : availability,
  );
}
