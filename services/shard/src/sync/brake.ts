import { describeHeldPrune, heldPrune, isSelected, syncOption } from "@flotilla/engine";
import { PRUNE_APPROVED_ANNOTATION, PRUNE_HELD_ANNOTATION, type SyncOperation } from "@flotilla/proto";
import type { Compared, Comparison } from "../reconcile/compare.ts";
import type { AdmittedPass } from "../reconcile/pass.ts";

export interface Hold {
  readonly message: string;
  /** False while the app is being rendered again, before anybody is asked. */
  readonly isConfirmed: boolean;
}

/** Whether `sync` would delete this object. */
export function isDoomed({ prunable, address, present }: Compared, sync: SyncOperation): boolean {
  if (!prunable || !present || !sync.prune || sync.dryRun || !isSelected(address, sync)) return false;
  const { object } = present.live;
  return !object.metadata.deletionTimestamp && syncOption("Prune", sync.syncOptions, object) !== "false";
}

/** Holds an automated sync that would prune much of its app, until a person approves that very set. */
export function applyBrake(
  pass: AdmittedPass,
  comparison: Comparison,
  sync: SyncOperation,
): Hold | undefined {
  const { app, state, shard } = pass;
  const doomed = comparison.resources
    .filter((resource) => isDoomed(resource, sync))
    .map(({ address, present }) => ({
      address,
      uid: present?.live.uid ?? "",
    }));
  // Objects yet to be created do not count: a wrong path swaps one whole app for another.
  const kept = comparison.resources.filter(({ placed, present }) => placed && present).length;
  const held = heldPrune(doomed, kept, shard.flags.pruneBrake);
  if (!held || app.metadata.annotations?.[PRUNE_APPROVED_ANNOTATION] === held.digest) return undefined;
  if (state.braked?.digest !== held.digest) {
    const isConfirmed = pass.saved.metadata.annotations?.[PRUNE_HELD_ANNOTATION] === held.digest;
    state.braked = { digest: held.digest, isConfirmed };
    if (!isConfirmed) {
      state.latest.demand(shard.clock.nowMs(), true);
      state.wake();
    }
  }
  state.braked.isConfirmed ||= state.latest.settled && !state.latest.failure;
  if (!state.braked.isConfirmed)
    return { message: "waiting for a second render before a large prune", isConfirmed: false };
  pass.setAnnotation(PRUNE_HELD_ANNOTATION, held.digest);
  return { message: describeHeldPrune(held, state.instance.replace("_", "/")), isConfirmed: true };
}
