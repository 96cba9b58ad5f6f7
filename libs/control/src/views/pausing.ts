import {
  type ApiBlocker,
  type Application,
  ArgoAnnotation,
  coversApp,
  describePause,
  describeSkippedCluster,
  HANDOVER_ANNOTATION,
  isPaused,
  pauseRemedy,
  skipsReconcile,
} from "@flotilla/proto";
import { type Surroundings, shownMessages } from "./surroundings.ts";

const UNCONFIRMED = "Its shard has not confirmed the pause, and one of an earlier release would ignore it";

/** Why no shard looks at the app at all: its status is then out of date, and a sync would never start. */
export function standstillOf(app: Application, { cluster }: Surroundings = {}): ApiBlocker | undefined {
  const { skipReconcile } = ArgoAnnotation;
  if (skipsReconcile(app.metadata.annotations)) {
    return {
      code: "paused",
      message: "reconciliation is switched off for this app",
      hint: `remove its ${skipReconcile} annotation`,
    };
  }
  const [message] = cluster
    ? [isPaused(cluster.annotations) && describeSkippedCluster(cluster.name)]
    : shownMessages(app, "skip-reconcile");
  if (!message) return undefined;
  const hint = cluster?.annotations[HANDOVER_ANNOTATION]
    ? "it is changing hands; if that was interrupted, run flotilla migrate take or release again"
    : `remove the ${skipReconcile} annotation from the cluster's Secret`;
  return { code: "skip-reconcile", message, hint };
}

/** The pauses that cover the app. The hub's record counts, since a shard may be down, or too old to know of it. */
export function pauseBlockers(app: Application, { pauses, cluster }: Surroundings = {}): ApiBlocker[] {
  const code = "automation-paused";
  const shown = shownMessages(app, code);
  if (!pauses)
    return shown.map((message) => ({ code, message, hint: "to end it, see: flotilla resume --help" }));
  return pauses.flatMap((pause): ApiBlocker[] => {
    const message = describePause(pause);
    const isShown = shown.includes(message);
    if (!coversApp(pause, app.spec.project, cluster) && (cluster || !isShown)) return [];
    const hint = isShown ? pauseRemedy(pause) : `${pauseRemedy(pause)}. ${UNCONFIRMED}`;
    return [{ code, message, hint, attention: pause.scope === "unreadable" ? "error" : undefined }];
  });
}
