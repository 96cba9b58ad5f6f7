import { type FlagValues, flag } from "@flotilla/runtime";

export const appFlags = {
  syncWaveDelayMs: flag.duration("The least time between a wave that changed something and the next.", "2s", {
    otherEnv: ["ARGOCD_SYNC_WAVE_DELAY"],
  }),
  syncTimeoutMs: flag.optional(
    flag.duration(
      "Terminates a sync that runs for longer. 0 is never, as is the default, unless controller.sync.timeout.seconds is set.",
      "0",
    ),
  ),
  supersede: flag.boolean("Lets a newer revision replace an automated sync that is only waiting.", true),
  pruneBrake: flag.integer(
    "An automated prune of this many objects that leaves less than half an app waits for approval. 0 is off.",
    10,
  ),
  renderHold: flag.boolean(
    "Holds automated syncs of an app that renders differently than under Argo CD, or before an upgrade.",
    true,
  ),
  selfHealResetMs: flag.duration(
    "A self-heal that holds for this long resets the backoff. 0 is never.",
    "10s",
  ),
  staleAfterMs: flag.duration(
    "An app whose live state has been stale for this long shows Unknown. 0 is never.",
    "15s",
  ),
  restIntervalMs: flag.duration(
    "How often an unchanged app is rendered again and its reconciledAt moved. Its revision is still looked up in every polling period. 0 does both in every period.",
    "30m",
    { max: 45 * 60_000 },
  ),
  applyConcurrency: flag.integer("How many objects of one app are written at once.", 16, { min: 1 }),
  events: flag.boolean("Records Kubernetes Events on Applications.", true),
  metricsAppLabels: flag.list("Application labels to export in argocd_app_labels."),
  metricsAppConditions: flag.list("Condition types to export in argocd_app_condition."),
};

export type AppFlags = FlagValues<typeof appFlags>;
