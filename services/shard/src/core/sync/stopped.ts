import { isSamePinned, lastAttempted } from "@flotilla/engine";
import { lastRealSync, wasStoppedByHand } from "@flotilla/proto";
import type { Admitted } from "../admission.ts";
import { type Blocker, warning } from "../blocker.ts";
import { type Again, isAgain } from "../decision.ts";
import { type Change, wakeIn } from "../draft.ts";
import { pinnedDesired } from "../sources/desired.ts";
import { NEVER } from "../sources/render-state.ts";
import type { Rendered } from "../sources/rendered.ts";

const RETRY_MS = 5_000;

/**
 * Keeps automation from starting again what a person has terminated. A new revision is not enough for that,
 * because most commits to a repository are about other apps: the manifests must differ from those stopped.
 */
export function stayStopped(
  context: Admitted,
  latest: Rendered,
): Again | { readonly blocker: Blocker; readonly change?: Change } | undefined {
  const { app, memory } = context;
  const state = lastRealSync(app);
  const stopped = state?.syncResult && wasStoppedByHand(state) ? lastAttempted(app) : undefined;
  if (!state || !stopped) return undefined;
  const blocker: Blocker = {
    code: "refused",
    message: `Failed last sync attempt to [${stopped.revisions.join(" ")}]: ${state.message}; auto-sync stays stopped until the app's manifests change, or someone syncs`,
    shownAs: "SyncError",
  };
  if (isSamePinned(stopped, latest.pinned)) return { blocker };
  const sync = `${state.startedAt} ${stopped.revisions}`;
  if (memory.stopped?.sync === sync) return memory.stopped.digest === latest.digest ? { blocker } : undefined;
  const sourced = pinnedDesired(context, stopped, NEVER);
  if (isAgain(sourced)) return sourced;
  if (sourced.kind === "pending" || (sourced.kind === "failed" && sourced.failure.transient)) {
    const message = "checking whether the manifests have changed since the sync that was terminated";
    return { blocker: warning("unconfirmed", message), change: wakeIn(RETRY_MS) };
  }
  // A revision that no longer renders, as after a forced push, is not what would be deployed now.
  const digest = sourced.kind === "ready" ? sourced.desired.rendered.digest : undefined;
  return {
    next: "again",
    effects: [{ kind: "dropRender", slot: "pinned" }],
    memory: { ...memory, stopped: { sync, digest } },
  };
}
