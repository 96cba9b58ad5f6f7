import type { ApplicationSetStatus } from "@flotilla/proto";

export type AppProgress = NonNullable<ApplicationSetStatus["applicationStatus"]>[number];

const PHASES = ["Waiting", "Pending", "Progressing", "Healthy"] as const;
const ROLLBACKS = ["done", "failed", "impossible"] as const;

/** The `from` of an Application that has never been deployed. */
export const NO_DEPLOYMENT = -1;

/** What a set remembers of one Application, as an item of `status.applicationStatus`. */
export type Entry = {
  readonly phase: (typeof PHASES)[number];
  readonly since: string;
  /** What the rollout deploys to it, by source. Empty until that is known. */
  readonly revisions: readonly string[];
  /** A digest of its sources and destination. Undefined in an entry that another controller wrote. */
  readonly spec: string | undefined;
  /** It has not reported `revisions` yet. */
  readonly isBehind: boolean;
  /** The id of the entry of its history that a rollback returns to. */
  readonly from: number;
  /** A sync has been asked for, or has run, since that deployment. */
  readonly isUpdated: boolean;
  /** The id of its latest deployment when it was last Synced at `revisions`. */
  readonly synced: number | undefined;
  /** When its status could last be trusted, the Application had deployed a revision and was failing. */
  readonly wasBroken: boolean;
  readonly rollback: (typeof ROLLBACKS)[number] | undefined;
};

const WORDS: Readonly<Record<Entry["phase"] | NonNullable<Entry["rollback"]>, string>> = {
  Waiting: "Has changes, and waits for its turn",
  Pending: "Its sync has been requested",
  Progressing: "Syncing, or not healthy yet",
  Healthy: "Synced and healthy at the target revision",
  done: "Rolled back",
  failed: "Its rollback failed",
  impossible: "Not rolled back, as it has no earlier deployment",
};

/** Argo CD's CRD has no fields for the rest, so it follows the words of the message, in brackets. */
export function writeEntry(application: string, step: number, entry: Entry): AppProgress {
  const { phase, since, revisions, spec, isBehind, from, isUpdated, synced, wasBroken, rollback } = entry;
  const notes = [
    `spec=${spec}`,
    `from=${from}`,
    synced !== undefined && `synced=${synced}`,
    isBehind && "behind",
    isUpdated && "updated",
    wasBroken && "broken",
    rollback && `rollback=${rollback}`,
  ];
  return {
    application,
    step: String(step),
    status: phase,
    message: `${WORDS[rollback ?? phase]} [${notes.filter(Boolean).join(" ")}]`,
    lastTransitionTime: since,
    targetRevisions: [...revisions],
  };
}

export function readEntry({ status, message, lastTransitionTime = "", targetRevisions }: AppProgress): Entry {
  const [, spec, from, synced, rest = ""] =
    /\[spec=(\w+) from=(-?\d+)(?: synced=(-?\d+))?([^\]]*)\]$/.exec(message) ?? [];
  const notes = rest.split(" ");
  return {
    phase: PHASES.find((phase) => phase === status) ?? "Waiting",
    since: lastTransitionTime,
    revisions: targetRevisions,
    spec,
    isBehind: notes.includes("behind"),
    from: from === undefined ? NO_DEPLOYMENT : Number(from),
    isUpdated: notes.includes("updated"),
    synced: synced === undefined ? undefined : Number(synced),
    wasBroken: notes.includes("broken"),
    rollback: ROLLBACKS.find((outcome) => notes.includes(`rollback=${outcome}`)),
  };
}

export function enter(entry: Entry, phase: Entry["phase"], now: string): Entry {
  return entry.phase === phase ? entry : { ...entry, phase, since: now };
}
