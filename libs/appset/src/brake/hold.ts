import { type ApplicationSet, some } from "@flotilla/proto";

/** Set by a person on a set, to the digest in its `DeletionsHeld` condition. It is removed once used. */
export const DELETIONS_APPROVED_ANNOTATION = "flotilla/deletions-approved";
export const DELETIONS_HELD_CONDITION = "DeletionsHeld";

export const DEFAULT_BRAKE = { enabled: true, minimum: 3, percent: 50, fleetLimit: 10, windowMs: 300_000 };

const NAMES_SHOWN = 20;

/** Deletions that wait for approval. It is stored in the set's status, so it outlives a leader. */
export type Hold = {
  /** Identifies exactly these Applications, UIDs included. */
  readonly digest: string;
  readonly names: readonly string[];
  readonly message: string;
};

export function listSome(items: readonly string[], shown = NAMES_SHOWN, separator = ", "): string {
  return some(items, shown, separator);
}

export function newHold(setName: string, names: readonly string[], digest: string, reason: string): Hold {
  const message =
    `Deletion of ${names.length} Application${names.length === 1 ? "" : "s"} is held, because ${reason}: ${listSome(names)}. ` +
    `To approve, run "flotilla appset approve ${setName}" or annotate the set with ${DELETIONS_APPROVED_ANNOTATION}=${digest}`;
  return { digest, names, message };
}

export function holdOf({ status }: Pick<ApplicationSet, "status">): Hold | undefined {
  const condition = status?.conditions?.find(({ type }) => type === DELETIONS_HELD_CONDITION);
  const digest = condition?.status === "True" ? /=([0-9a-f]+)$/.exec(condition.message)?.[1] : undefined;
  if (!condition || !digest) return undefined;
  const names = (status?.resources ?? []).flatMap(({ name, requiresPruning }) =>
    requiresPruning && name ? [name] : [],
  );
  return { digest, names, message: condition.message };
}

/**
 * The merge patch that approves the hold `id`, or why there is none. It names the set's version, so that it
 * cannot land after the hold has ended.
 */
export function approvalPatch(
  set: ApplicationSet,
  id: string,
): { readonly metadata: object } | { readonly refusal: string } {
  const { name, resourceVersion } = set.metadata;
  const hold = holdOf(set);
  if (!hold) return { refusal: `no deletion in ${name} waits for approval` };
  if (hold.digest !== id) return { refusal: `the held list is ${hold.digest}, not ${id}: review it again` };
  return { metadata: { resourceVersion, annotations: { [DELETIONS_APPROVED_ANNOTATION]: id } } };
}
