import { describeHeldPrune, heldPrune, isSelected, syncOption } from "@flotilla/engine";
import { PRUNE_APPROVED_ANNOTATION, PRUNE_HELD_ANNOTATION, type SyncOperation } from "@flotilla/proto";
import type { Compared, Comparison } from "../reconcile/compare.ts";
import type { AdmittedPass } from "../reconcile/pass.ts";

export interface Hold {
  readonly message: string;
  /** False while the app is being rendered again, before anybody is asked. */
  readonly isConfirmed: boolean;
}

/** The objects that `sync` would delete. */
export function doomedBy({ resources }: Comparison, sync: SyncOperation): Compared[] {
  if (!sync.prune || sync.dryRun) return [];
  return resources.filter(({ prunable, address, present }) => {
    const live = prunable && isSelected(address, sync) ? present?.live.object : undefined;
    return (
      live && !live.metadata.deletionTimestamp && syncOption("Prune", sync.syncOptions, live) !== "false"
    );
  });
}

/** Holds an automated sync that would prune much of its app, until a person approves that very set. */
export function applyBrake(
  pass: AdmittedPass,
  comparison: Comparison,
  sync: SyncOperation,
): Hold | undefined {
  const { app, state, shard } = pass;
  const doomed = doomedBy(comparison, sync).map(({ address, present }) => ({
    address,
    uid: present?.live.uid ?? "",
  }));
  const kept = comparison.resources.filter(({ placed }) => placed !== undefined).length;
  const held = heldPrune(doomed, kept, shard.flags.pruneBrake);
  if (!held || app.metadata.annotations?.[PRUNE_APPROVED_ANNOTATION] === held.digest) return undefined;
  if (state.braked?.digest !== held.digest) {
    state.braked = { digest: held.digest, isConfirmed: false };
    state.latest.demand(shard.clock.nowMs(), true);
    state.wake();
  }
  state.braked.isConfirmed ||= state.latest.settled;
  if (!state.braked.isConfirmed)
    return { message: "waiting for a second render before a large prune", isConfirmed: false };
  pass.setAnnotation(PRUNE_HELD_ANNOTATION, held.digest);
  return { message: describeHeldPrune(held, state.instance.replace("_", "/")), isConfirmed: true };
}
