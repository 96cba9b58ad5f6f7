import { randomUUID } from "node:crypto";
import { isKubeError, Kinds, type KubeClient } from "@flotilla/kube";
import {
  type ApiRollout,
  type ApplicationSet,
  ROLLOUT_REQUEST_ANNOTATION,
  type RolloutAction,
  type RolloutRequest,
  renderFailureOf,
  rolloutRecordOf,
  shortRevision,
} from "@flotilla/proto";
import { describeNoRollout, pendingRequest, rolloutOfSet, rollsOut } from "../views/set-rollout.ts";
import { refuse } from "./refused.ts";

/** A set's status is written after each change of one of its apps, so a conflict is common and harmless. */
const MAX_CONFLICTS = 20;
const MAX_NAME_LENGTH = 300;

/** A set holds one request. One that waits is never replaced by a less cautious one. */
const CAUTION: Readonly<Record<RolloutAction, number>> = { promote: 0, pause: 1, resume: 1, abort: 2 };

export interface RolloutWish extends Pick<RolloutRequest, "action" | "reason" | "step" | "rollback" | "by"> {
  /** The rollout that the person saw. */
  readonly id: string;
  /** A revision that the rollout must deploy, as `rollsOut` takes it. */
  readonly revision?: string;
  /** True if the person typed `id`, and no program merely read it from the set. */
  readonly isIdTyped?: boolean;
}

/**
 * Refuses a wish that may be meant for another rollout than the one on record. After a commit that does not
 * render, that is the rollout of the last good commit, so only a rollback that names it may undo it.
 */
export function refuseIfMistaken(
  set: ApplicationSet,
  rollout: ApiRollout,
  { rollback, revision, isIdTyped }: Pick<RolloutWish, "rollback" | "revision" | "isIdTyped">,
): void {
  const revisions = rollout.revisions.map(shortRevision).join(",") || "no revision";
  if (revision !== undefined && !rollsOut(set, revision))
    refuse(`the rollout of ${set.metadata.name} is of ${revisions}, not of ${revision}`);
  const broken = rollback && revision === undefined && !isIdTyped && renderFailureOf(rollout);
  const [first] = rollout.revisions;
  const naming = first ? `--revision ${first}, or with that "revision" in the API` : `--id ${rollout.id}`;
  if (broken)
    refuse(
      `nothing was changed: ${broken}, and a commit that does not render is deployed nowhere. To undo the complete rollout of ${revisions} as well, name it with ${naming}`,
    );
}

function gateOf(name: string, rollout: ApiRollout, wanted: number | undefined): number {
  if (rollout.aborted) refuse(`the rollout of ${name} was aborted: only a new commit or spec starts another`);
  const gates = rollout.steps.flatMap(({ gated }, index) => (gated ? [index + 1] : []));
  if (gates.length === 0) refuse(`no step of ${name} has a gate`);
  const step =
    wanted ??
    rollout.promotable ??
    refuse(`the rollout of ${name} waits at no gate (${rollout.message}); to open one early, name its step`);
  return gates.includes(step)
    ? step
    : refuse(`step ${step} of ${name} has no gate (these do: ${gates.join(", ")})`);
}

function unansweredPause(pending: RolloutRequest | undefined): RolloutRequest["paused"] {
  return pending?.action === "pause"
    ? { by: pending.by, at: pending.at, reason: pending.reason }
    : pending?.paused;
}

/** The request that carries out a wish, or a `RefusedError` that says why the set's state does not allow it. */
export function rolloutRequest(
  set: ApplicationSet,
  wish: RolloutWish,
  stamp: Pick<RolloutRequest, "token" | "at">,
): RolloutRequest {
  const { action, id, by, reason, step, rollback } = wish;
  const { name, deletionTimestamp } = set.metadata;
  const [rollout, record] = [rolloutOfSet(set), rolloutRecordOf(set)];
  if (!rollout || !record) refuse(describeNoRollout(set));
  if (deletionTimestamp) refuse(`${name} is being deleted`);
  // A pause holds for later commits too.
  if (action !== "pause") {
    if (rollout.id !== id) refuse(`the rollout of ${name} is now ${rollout.id}, not ${id}: review it again`);
    refuseIfMistaken(set, rollout, wish);
  }
  const pending = pendingRequest(set, record);
  if (pending && CAUTION[pending.action] > CAUTION[action])
    refuse(`a request of ${pending.by} to ${pending.action} ${name} still waits for the leading coordinator`);
  const request = { action, rollout: id, by: by.slice(0, MAX_NAME_LENGTH), ...stamp };
  switch (action) {
    case "pause":
      return { ...request, reason };
    case "resume":
      if (rollout.aborted && !rollout.paused)
        refuse(`the rollout of ${name} was aborted: only a new commit or spec starts another`);
      return request;
    case "promote":
      return { ...request, step: gateOf(name, rollout, step) };
    case "abort":
      if (rollout.state === "Complete" && !rollback)
        refuse(`the rollout of ${name} is complete, so only a rollback can undo it`);
      return {
        ...request,
        rollback: rollback || pending?.rollback || undefined,
        paused: unansweredPause(pending),
      };
  }
}

/** Stores a request on the set, provided that its rollout is still the one that the person saw. */
export async function requestOfRollout(
  kube: KubeClient,
  set: ApplicationSet,
  wish: RolloutWish,
  signal: AbortSignal,
): Promise<RolloutRequest> {
  const stamp = { token: randomUUID(), at: new Date(kube.clock.wallMs()).toISOString() };
  let current = set;
  for (let conflicts = 0; ; conflicts++) {
    const request = rolloutRequest(current, wish, stamp);
    const annotations = { [ROLLOUT_REQUEST_ANNOTATION]: JSON.stringify(request) };
    const metadata = { resourceVersion: current.metadata.resourceVersion, annotations };
    try {
      await kube.patch(Kinds.applicationSet, set.metadata, { metadata }, { signal });
      return request;
    } catch (error) {
      if (!isKubeError(error, "Conflict", "NotFound") || conflicts >= MAX_CONFLICTS) throw error;
    }
    const latest = await kube.find<ApplicationSet>(Kinds.applicationSet, set.metadata, { signal });
    current =
      latest?.metadata.uid === set.metadata.uid ? latest : refuse(`${set.metadata.name} has been deleted`);
  }
}
