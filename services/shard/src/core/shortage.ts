import { formatBytes } from "@flotilla/proto";
import { type Blocker, conditionsOf } from "./blocker.ts";
import { type Done, finish, leaveAlone } from "./decision.ts";
import { amend, draftOf, wakeIn } from "./draft.ts";
import { giveUp } from "./give-up.ts";
import type { AppSnapshot, Shortage } from "./snapshot.ts";
import { conditionsField } from "./status/fields.ts";

/** A wait that ends within this is not worth two patches of the Application. */
const UNSHOWN_MS = 15_000;
/** Unlike a queue, a full shard may never make room. After this, its new apps stop showing their old status. */
const FULL_PATIENCE_MS = 60_000;
const RETRY_MS = { refused: 30_000, full: 2_000, queued: Number.POSITIVE_INFINITY };
const CONDITION = "MemoryBudgetWarning";
const REMEDY = "give the shards more memory, or add shards";

/** Rounded up, so that an estimate that drifts does not rewrite the condition. */
function about(bytes: number): string {
  const step = 2 ** Math.max(20, Math.floor(Math.log2(bytes)) - 3);
  return formatBytes(Math.ceil(bytes / step) * step);
}

function describeShortage(shortage: Shortage): string {
  const budget = `its shard's memory budget of ${formatBytes(shortage.budgetBytes)}`;
  switch (shortage.kind) {
    case "refused":
      return (
        `the app needs about ${about(shortage.bytes)} and does not fit ${budget}; ` +
        `a budget of ${about(shortage.neededBudgetBytes)} would do, or split the app`
      );
    case "queued":
      return `the app needs about ${about(shortage.bytes)} of ${budget}, and waits for other large apps; ${REMEDY}`;
    case "full":
      return `the app waits to be rendered, because ${budget} is used up; ${REMEDY}`;
  }
}

/** The reason for an app in shadow to have no verdict yet, and when to look again. */
export function shadowedShortage(shortage: Shortage): { readonly reason: string; readonly afterMs: number } {
  return { reason: describeShortage(shortage), afterMs: RETRY_MS[shortage.kind] };
}

/** Nothing is compared, applied or deleted. An app that only has to wait keeps its status and its requests. */
export function waitForMemory(snapshot: AppSnapshot, shortage: Shortage): Done {
  const { app, memory } = snapshot;
  const blocker: Blocker = { code: "memory", message: describeShortage(shortage) };
  const retryMs = RETRY_MS[shortage.kind];
  const draft = amend(draftOf(app, memory), wakeIn(retryMs));
  if (shortage.kind === "refused" || (shortage.kind === "full" && shortage.waitedMs >= FULL_PATIENCE_MS))
    return giveUp(snapshot, draft, [{ ...blocker, shownAs: "ComparisonError" }]);
  if (shortage.waitedMs < UNSHOWN_MS) {
    const afterMs = Math.min(retryMs, UNSHOWN_MS - shortage.waitedMs);
    return { ...leaveAlone(snapshot), blockers: [blocker], wakes: [{ afterMs }] };
  }
  const blockers: Blocker[] = [{ ...blocker, shownAs: CONDITION }];
  const others = (app.status?.conditions ?? []).filter(({ type }) => type !== CONDITION);
  const added = conditionsField(snapshot, conditionsOf(blockers)).conditions ?? [];
  return finish(snapshot, amend(draft, { status: { conditions: [...others, ...added] }, blockers }));
}
