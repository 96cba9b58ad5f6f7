import { createHash } from "node:crypto";
import { type DoomedObject, describeHeldPrune, heldObjectsNote, heldPrune } from "@flotilla/engine";
import {
  isRolloutRollback,
  type Operation,
  type OperationState,
  PRUNE_APPROVED_ANNOTATION,
  PRUNE_HELD_ANNOTATION,
} from "@flotilla/proto";
import type { Admitted } from "../admission.ts";
import type { Compared, Comparison } from "../compare/verdict.ts";
import type { Again } from "../decision.ts";
import type { Change } from "../draft.ts";
import { renderLatest } from "../sources/desired.ts";
import { infoWords, withInfo } from "./info.ts";

export type BrakeRuling =
  /** `isApproved`: the prune is large, and a person has approved this very set. */
  | { readonly kind: "pass"; readonly isApproved: boolean }
  /** `isConfirmed` is false while the app is being rendered again, before anybody is asked. */
  | {
      readonly kind: "hold";
      readonly isConfirmed: boolean;
      readonly message: string;
      readonly change: Change;
    };

/** The entry of `operation.info` that lists an approved set, so that a resumed sync knows what is left of it. */
const APPROVED_INFO = "Approved prune";

/**
 * Holds an automated sync that would prune much of its app, until a person approves that very set.
 * `running` is given for a sync that may have applied and pruned some objects already.
 */
export function applyBrake(
  context: Admitted,
  { resources }: Comparison,
  doomed: readonly DoomedObject[],
  running?: OperationState,
): Again | BrakeRuling {
  const { app, instance, memory, renders, policy, nowMs } = context;
  const approved = new Set(infoWords(running?.operation, APPROVED_INFO));
  if (doomed.every(({ uid }) => approved.has(shortId(uid)))) return { kind: "pass", isApproved: false };
  const results = running?.syncResult?.resources ?? [];
  const hasWritten = results.length > 0 || (running?.retryCount ?? 0) > 0;
  // Objects that this sync has created do not count as kept, since a wrong path replaces one whole app with another.
  const isKept = ({ placed, present }: Compared): boolean =>
    !!placed &&
    !!present &&
    !(hasWritten && (present.live.object.metadata.creationTimestamp ?? "") >= (running?.startedAt ?? ""));
  const pruned = results.filter(({ status }) => status === "Pruned").length;
  const held = heldPrune(doomed, resources.filter(isKept).length, policy.pruneBrake, pruned);
  if (!held) return { kind: "pass", isApproved: false };
  const annotations = app.metadata.annotations ?? {};
  if (annotations[PRUNE_APPROVED_ANNOTATION] === held.digest) {
    // The commit may have been reverted a moment before the approval, so Git is looked up once more.
    const brakedDigest = `${held.digest} approved`;
    const again =
      !running && memory.brakedDigest !== brakedDigest && renderLatest(context, { lookupMs: nowMs });
    return again ? { ...again, memory: { ...memory, brakedDigest } } : { kind: "pass", isApproved: true };
  }
  // A second render of the latest revision cannot change what a rollback prunes, and may never succeed.
  if (annotations[PRUNE_HELD_ANNOTATION] !== held.digest && !isRolloutRollback(running?.operation)) {
    const again = memory.brakedDigest !== held.digest && renderLatest(context, { hardMs: nowMs });
    if (again) return { ...again, memory: { ...memory, brakedDigest: held.digest } };
    if (!renders.latest.settled || renders.latest.failure) {
      const message = "waiting for a second render before a large prune";
      return { kind: "hold", isConfirmed: false, message, change: {} };
    }
  }
  const message = describeHeldPrune(held, instance.replace("_", "/"));
  const objects = heldObjectsNote({
    hold: held.digest,
    doomed: doomed.map(({ address }) => address),
    guarded: [],
  });
  return {
    kind: "hold",
    isConfirmed: true,
    message,
    change: { annotations: { [PRUNE_HELD_ANNOTATION]: held.digest, ...objects } },
  };
}

export function hasApprovedSet(operation: Operation): boolean {
  return infoWords(operation, APPROVED_INFO) !== undefined;
}

/** The operation with `doomed` on record as approved, or with that record removed. */
export function withApprovedSet(operation: Operation, doomed: readonly DoomedObject[]): Operation {
  return withInfo(
    operation,
    APPROVED_INFO,
    doomed.map(({ uid }) => shortId(uid)),
  );
}

function shortId(uid: string): string {
  return createHash("sha256").update(uid).digest("base64url").slice(0, 8);
}
