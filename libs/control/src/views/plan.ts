import { isSameRecord, planId, readPinned } from "@flotilla/engine";
import { type ApiPlan, type Application, heldRenderOf, resourceKey, revisionsOf } from "@flotilla/proto";
import { refuse } from "../requests/refused.ts";
import { heldDeletion, sparedResources } from "./held-deletion.ts";
import { comparisonProblem, fullRef } from "./reading.ts";

/** Adds what holds the app's automation, which a sync by hand would override. */
export function withHold(app: Application, plan: ApiPlan): ApiPlan {
  const held = heldDeletion(app) ?? heldRenderOf(app);
  return { ...plan, hold: held && { id: held.id, message: held.message } };
}

/**
 * The plan of a sync as far as the Application's status tells, for when its shard cannot be asked.
 * `because` says why it cannot. The status knows no hooks, and does not tell a missing object from a changed one.
 */
export function planFromStatus(app: Application, because: string): ApiPlan {
  const problem = comparisonProblem(app) ?? outdatedComparison(app);
  if (problem) refuse(`${app.metadata.name} cannot be compared: ${problem}`);
  const differing = (app.status?.resources ?? []).filter(({ status }) => status === "OutOfSync");
  const spared = sparedResources(app);
  const stays = new Set(spared.map(resourceKey));
  const plan = {
    revisions: revisionsOf(app.status?.sync),
    changes: differing.flatMap((one) =>
      one.requiresPruning ? [] : [{ ...fullRef(one), change: "update" as const }],
    ),
    deletions: differing
      .filter((one) => one.requiresPruning)
      .map(fullRef)
      .filter((ref) => !stays.has(resourceKey(ref))),
    spared,
    hooks: [],
    caveat: `this is read from the app's last comparison, and lists no hooks, because ${because}`,
  };
  return withHold(app, { ...plan, id: planId(app, plan, undefined) });
}

function outdatedComparison({ spec, status }: Application): string | undefined {
  const compared = status?.sync?.comparedTo;
  const isCurrent =
    compared &&
    isSameRecord(readPinned(compared).sources, readPinned(spec).sources) &&
    isSameRecord(compared.destination, spec.destination);
  return isCurrent ? undefined : "its source or destination has changed since its last comparison";
}
