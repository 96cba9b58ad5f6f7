import { isSamePinned, isSameRecord, lastAttempted, type Pinned } from "@flotilla/engine";
import { type Application, ArgoAnnotation, type Operation } from "@flotilla/proto";
import { infoWords, withInfo } from "../sync/info.ts";
import type { Rendered } from "./rendered.ts";

/** The entry of `operation.info` with the commits that a sync's manifests came from, where they were carried over. */
const RENDERED_AT_INFO = "Rendered at";

/**
 * Under `manifest-generate-paths`, the commits whose manifests a render of `target` may carry over: those
 * of the app's `current` manifests, or else of its last sync. Other sources, and a revision that somebody
 * has chosen, are rendered as they are.
 */
export function carriedFrom(
  app: Application,
  target: Pinned,
  current: Rendered | undefined,
): readonly string[] | undefined {
  if (!app.metadata.annotations?.[ArgoAnnotation.manifestGeneratePaths]) return undefined;
  const isChosen = target.revisions.some(Boolean);
  const follows = (earlier: Pinned): boolean =>
    isChosen ? isSamePinned(earlier, target) : isSameRecord(earlier.sources, target.sources);
  if (current && follows(current.pinned)) return current.renderedAt;
  const last = lastAttempted(app);
  if (!last || !follows(last)) return undefined;
  return infoWords(app.status?.operationState?.operation, RENDERED_AT_INFO) ?? last.revisions;
}

/** The operation with the origin of its manifests on record, so that another shard renders the same. */
export function withRenderedAt(operation: Operation, { pinned, renderedAt }: Rendered): Operation {
  const isCarried = renderedAt.some((commit, index) => commit !== pinned.revisions[index]);
  return withInfo(operation, RENDERED_AT_INFO, isCarried ? renderedAt : []);
}
