import { appBlockers, commandName, heldDeletion, type Surroundings, waitingFor } from "@flotilla/control";
import {
  type ApiBlocker,
  type Application,
  type ApplicationSource,
  ArgoAnnotation,
  some,
  sourcesOf,
} from "@flotilla/proto";
import { resourceLabel } from "../output/text.ts";

/** The state that a command waits for. Every part must hold at once. */
export interface Goal {
  readonly operation?: boolean;
  readonly sync?: boolean;
  /** Any of these will do. */
  readonly health?: readonly string[];
}

/** What is still missing, or nothing once the goal is reached. */
export function unmet(app: Application, goal: Goal, around?: Surroundings): string | undefined {
  const missing = goal.operation ? waitingFor(app) : undefined;
  const judgesStatus = goal.sync || goal.health;
  const text = missing ?? (judgesStatus ? (outdated(app) ?? unmetStatus(app, goal)) : undefined);
  return text && text + obstacle(app, around);
}

/** An old "Synced" must not end a wait that began after a change. */
export function outdated(app: Application): string | undefined {
  const { sync, operationState: last, reconciledAt = "" } = app.status ?? {};
  if (app.metadata.annotations?.[ArgoAnnotation.refresh] !== undefined)
    return "waiting for a shard to refresh it";
  if (!sync) return "waiting for a shard to compare it with its source";
  const compared = sync.comparedTo && sourcesOf(sync.comparedTo);
  const sourceChanged = compared?.length && locations(compared) !== locations(sourcesOf(app.spec));
  if (sourceChanged && !app.spec.sourceHydrator)
    return "waiting for a shard to compare it with its new source";
  const ended = last?.finishedAt && !app.operation && !last.operation.sync?.dryRun ? last.finishedAt : "";
  return Date.parse(reconciledAt) < Date.parse(ended)
    ? "waiting for a shard to compare it after the sync"
    : undefined;
}

function locations(sources: readonly ApplicationSource[]): string {
  return sources.map((one) => [one.repoURL, one.path, one.chart, one.targetRevision].join(" ")).join("\n");
}

function unmetStatus({ status }: Application, goal: Goal): string | undefined {
  const sync = status?.sync?.status ?? "Unknown";
  const health = status?.health?.status ?? "Unknown";
  if (goal.sync && sync !== "Synced") {
    const differing = (status?.resources ?? [])
      .filter((one) => one.status === "OutOfSync")
      .map(resourceLabel);
    return `waiting for Synced; it is ${sync}${differing.length > 0 ? ` (${some(differing)})` : ""}`;
  }
  if (goal.health && !goal.health.includes(health))
    return `waiting for ${goal.health.join(" or ")}; it is ${health}`;
  return undefined;
}

/** The blockers that only repeat what the command waits for. */
const SAID_ALREADY: readonly string[] = ["health", "unseen", "not-due"];
const BLINDING: readonly string[] = ["error", "cluster-unreachable"];

/** Whatever makes it unlikely that waiting will help, as the end of a sentence. */
export function obstacle(app: Application, around?: Surroundings): string {
  if (heldDeletion(app)) return `; a deletion needs approval: flotilla app approve ${commandName(app)}`;
  const bearsOnIt = ({ code, message, attention }: ApiBlocker): boolean => {
    if (app.metadata.deletionTimestamp)
      return code === "deletion" || code === "dependent" || message.startsWith("DeletionError");
    // An operation's own message says what it waits for, a pause included.
    if (app.operation)
      return code === "failing" || (code !== "waiting" && BLINDING.includes(attention ?? ""));
    return !SAID_ALREADY.includes(code);
  };
  const cause = appBlockers(app, around).find(bearsOnIt);
  return cause ? `; ${cause.message}` : "";
}
