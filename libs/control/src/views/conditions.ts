import {
  type ApiBlocker,
  type Application,
  type ApplicationCondition,
  type AttentionReason,
  DEPENDS_ON_ANNOTATION,
  heldRenderOf,
  LIVE_STATE_FAILURE,
  TARGET_STATE_FAILURE,
} from "@flotilla/proto";
import { standingFailure } from "./failure.ts";
import { heldDeletion } from "./held-deletion.ts";
import { commandName, errorConditions } from "./reading.ts";
import { shownMessages } from "./surroundings.ts";

const CLUSTER_HINT = "check the address and credentials in the cluster's Secret, and that the cluster is up";

/** By how an error condition begins. The first that fits counts. */
const ERRORS: readonly (readonly [start: string, AttentionReason, hint?: string])[] = [
  [`ComparisonError: ${LIVE_STATE_FAILURE}`, "cluster-unreachable", CLUSTER_HINT],
  ["ComparisonError: no shard has served", "cluster-unreachable", "run: flotilla fleet status"],
  [
    `ComparisonError: ${TARGET_STATE_FAILURE}`,
    "error",
    "fix the source in Git, or the repository's Secret; it is then tried again",
  ],
  ["InvalidSpecError", "error", "correct the app's spec, or its project"],
  [
    "SyncError: Skipping sync",
    "error",
    "restore its manifests in Git, or set syncPolicy.automated.allowEmpty",
  ],
  ["SyncError: Failed last sync", "sync-failed"],
  [
    `SyncError: ${DEPENDS_ON_ANNOTATION}`,
    "error",
    "no new revision is deployed until the annotation is corrected, or the app that it names is created",
  ],
];

/** The errors and warnings that keep an app from being compared or synced, less those that have a blocker of their own. */
export function faultBlockers(app: Application): ApiBlocker[] {
  const held = heldDeletion(app);
  const heldIds = [held?.id, heldRenderOf(app)?.id];
  const isRepeat = ({ type, message = "" }: ApplicationCondition): boolean =>
    (type === "DeletionError" && held?.deletesApp === true && message.includes("confirm")) ||
    (type === "SyncError" &&
      (heldIds.some((id) => id && message.includes(id)) ||
        (message.startsWith("Failed last sync") && standingFailure(app) !== undefined)));
  const errors = errorConditions(app)
    .filter((condition) => !isRepeat(condition))
    .map(({ type, message }): ApiBlocker => {
      const text = `${type}: ${message}`;
      const [, attention = "error", hint] = ERRORS.find(([start]) => text.startsWith(start)) ?? [];
      return { code: "condition", message: text, hint, attention };
    });
  return [...errors, ...staleBlockers(app)];
}

/** The same warning is also given for kinds that the app does not need, which leaves its status known. */
function staleBlockers({ status }: Application): ApiBlocker[] {
  if (status?.health?.status !== "Unknown") return [];
  return (status.conditions ?? [])
    .filter(({ type, message }) => type === "StaleCacheWarning" && message.startsWith("The live state"))
    .map(({ message }) => ({ code: "cache", message, hint: CLUSTER_HINT, attention: "cluster-unreachable" }));
}

/** What is wrong with an app's objects and files, whether or not it is Synced. */
export function contentBlockers(app: Application): ApiBlocker[] {
  const tree = `to see its objects, run: flotilla app tree ${commandName(app)}`;
  const files = "correct the file, or leave it out with the source's directory.exclude";
  return [
    ...shownMessages(app, "failing").map(
      (message): ApiBlocker => ({ code: "failing", message, hint: tree, attention: "degraded" }),
    ),
    ...shownMessages(app, "files-skipped").map(
      (message): ApiBlocker => ({ code: "files-skipped", message, hint: files, attention: "files-skipped" }),
    ),
  ];
}

const WAITS = {
  memory: undefined,
  "sync-window": "wait for the window to open, or change the project's syncWindows",
  dependency:
    "it goes on once that app is Synced and Healthy; a sync with --ignore-dependencies does not wait",
  dependent: `it goes on by itself, or at once if this app is taken out of that app's ${DEPENDS_ON_ANNOTATION}`,
  "self-heal-backoff": "if another controller owns the field, add it to the app's ignoreDifferences",
  unconfirmed: "it goes on once Git and the cluster answer",
  deletion: "if that takes long, look at the object's finalizers",
} as const;

/** The waits that end by themselves. */
export function waitBlockers(app: Application): ApiBlocker[] {
  // Most apps have no condition, and a list of a large fleet asks for each.
  if (!app.status?.conditions?.length) return [];
  return (Object.keys(WAITS) as (keyof typeof WAITS)[]).flatMap((code) =>
    shownMessages(app, code).map((message) => ({ code, message, hint: WAITS[code] })),
  );
}
