import { type Application, ArgoAnnotation, type Cluster, isPaused, skipsReconcile } from "@flotilla/proto";
import type { Blocker } from "./blocker.ts";
import type { RenderState } from "./sources/render-state.ts";

/** Why the app is left entirely alone. `writeBlock` is why no service may write. */
export function standstill(
  app: Application,
  cluster: Cluster,
  writeBlock: string | undefined,
): Blocker | undefined {
  if (writeBlock) return { code: "write-block", message: writeBlock };
  const holder = skipsReconcile(app.metadata.annotations)
    ? "the app"
    : isPaused(cluster.annotations)
      ? "its cluster's Secret"
      : undefined;
  return (
    holder && { code: "skip-reconcile", message: `${holder} is annotated ${ArgoAnnotation.skipReconcile}` }
  );
}

/** What holds an app up and cannot be read from the Application, for `flotilla why`. */
export function unshownBlockers(
  paused: Blocker | undefined,
  decided: readonly Blocker[],
  { failure, isRendering }: RenderState,
): Blocker[] {
  const source: Blocker | undefined = failure
    ? { code: "source", message: failure.message }
    : isRendering
      ? { code: "rendering", message: "waiting for a repo-server to render the app" }
      : undefined;
  // Of an Application's conditions, `flotilla why` prints only the errors.
  const unshown = decided.filter(({ shownAs }) => !shownAs || shownAs.endsWith("Warning"));
  return [paused, ...unshown, source].filter((blocker) => blocker !== undefined);
}
