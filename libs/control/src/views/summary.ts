import {
  type ApiAppSummary,
  type Application,
  heldRenderOf,
  isAutomated,
  ownerSetName,
  revisionsOf,
} from "@flotilla/proto";
import { appBlockers, attentionOf, mainBlocker } from "./blockers.ts";
import { heldDeletion } from "./held-deletion.ts";
import { activeOperation, errorConditions } from "./reading.ts";
import type { Surroundings } from "./surroundings.ts";

const MAX_PROBLEM_LENGTH = 200;
const MAX_CAUSE_LENGTH = 400;
const PAUSES: readonly string[] = ["paused", "skip-reconcile", "automation-paused"];

/** `cluster` is the destination's registered name, where the caller knows it. */
export function summarize(app: Application, cluster?: string, around: Surroundings = {}): ApiAppSummary {
  const { metadata, spec, status } = app;
  const queued = app.operation !== undefined && !activeOperation(app);
  const blockers = appBlockers(app, around);
  const [attention, main] = [attentionOf(blockers), mainBlocker(blockers)];
  return {
    namespace: metadata.namespace,
    name: metadata.name,
    project: spec.project,
    cluster: cluster ?? around.cluster?.name ?? (spec.destination.name || spec.destination.server || ""),
    destinationNamespace: spec.destination.namespace,
    sync: status?.sync?.status || "Unknown",
    health: status?.health?.status || "Unknown",
    revision: revisionsOf(status?.sync)[0],
    operation: queued ? "Pending" : status?.operationState?.phase,
    automated: isAutomated(app),
    needsApproval: (heldDeletion(app) ?? heldRenderOf(app)) && true,
    deleting: metadata.deletionTimestamp ? true : undefined,
    problem: errorConditions(app)[0]?.message?.slice(0, MAX_PROBLEM_LENGTH),
    set: ownerSetName(app),
    attention: attention.length > 0 ? attention : undefined,
    blocker: main && { code: main.code, message: shortened(main.message) },
    paused: blockers.flatMap(({ code, message }) => (PAUSES.includes(code) ? shortened(message) : []))[0],
  };
}

/** Cuts out the middle, since a long error names its subject first and its cause last. */
function shortened(message: string): string {
  const half = MAX_CAUSE_LENGTH / 2;
  return message.length > MAX_CAUSE_LENGTH ? `${message.slice(0, half)}…${message.slice(-half)}` : message;
}
