import { isSameRecord, isUnfinished } from "@flotilla/engine";
import { activeOperation, healsDeployed, isAutomated, withoutFailedSync } from "@flotilla/proto";
import { type Again, saveAndProceed } from "../decision.ts";
import { amend, type Draft } from "../draft.ts";
import type { AppSnapshot } from "../snapshot.ts";
import { syncFields } from "../status/fields.ts";
import { endOperation } from "./lifecycle.ts";
import { terminated } from "./terminate.ts";

/** Notices a change of destination, after which earlier syncs no longer count as deployments. */
export function noticeMove(snapshot: AppSnapshot, draft: Draft): Again | Draft {
  const { app, cluster, comparedServer } = snapshot;
  const before = app.status?.sync?.comparedTo?.destination;
  if (!before || isSameRecord(before, app.spec.destination)) return draft;
  const isSameNamespace = (before.namespace ?? "") === (app.spec.destination.namespace ?? "");
  if (comparedServer === cluster.server && isSameNamespace) return draft;
  const isUnderWay = activeOperation(app)?.syncResult?.resources !== undefined;
  const end = { phase: "Failed", message: terminated("the destination changed") } as const;
  const moved = amend(
    draft,
    { status: syncFields(snapshot, "Unknown"), memory: { attempt: undefined } },
    isUnderWay ? endOperation(snapshot, draft.app, end, false) : undefined,
  );
  const last = moved.app.status.operationState;
  // Without its result, automation on any shard takes the revision for one that it has yet to attempt.
  const forgets = last && !isUnfinished(last) && (isAutomated(app) || healsDeployed(app));
  const next = forgets
    ? amend(moved, {
        status: {
          operationState: { ...last, operation: withoutFailedSync(last.operation), syncResult: undefined },
        },
      })
    : moved;
  return isUnderWay ? saveAndProceed(snapshot, next) : next;
}
