import { initiatorOf } from "@flotilla/control";
import { withoutCredentials } from "@flotilla/engine";
import { type Application, type HistoryEntry, revisionsOf, sourcesOf } from "@flotilla/proto";

/** One sync that wrote, or may have written, to a cluster. */
export interface Deployment {
  readonly at: string;
  readonly namespace: string;
  readonly app: string;
  readonly project: string;
  /** Where the app points now. Its history does not record a destination. */
  readonly cluster: string;
  /** What `app rollback` takes. Only a whole, successful sync has one. */
  readonly id?: number;
  readonly revisions: readonly string[];
  readonly repositories: readonly string[];
  readonly initiatedBy: string;
  /** An operation's phase, or `Partial` for a successful sync of chosen resources. */
  readonly result: string;
}

/** An app's history, and its last sync where that is not in the history: one that runs, failed or was partial. */
export function deploymentsOf({ metadata, spec, status }: Application, cluster: string): Deployment[] {
  const describe = (
    what: Pick<HistoryEntry, "revision" | "revisions" | "source" | "sources">,
  ): Omit<Deployment, "at" | "initiatedBy" | "result"> => ({
    namespace: metadata.namespace,
    app: metadata.name,
    project: spec.project,
    cluster,
    revisions: revisionsOf(what),
    repositories: sourcesOf(what).map(({ repoURL }) => withoutCredentials(repoURL)),
  });
  const recorded = (status?.history ?? []).map(
    (entry): Deployment => ({
      at: entry.deployedAt,
      ...describe(entry),
      id: entry.id,
      initiatedBy: initiatorOf(entry),
      result: "Succeeded",
    }),
  );
  const last = status?.operationState;
  const sync = last?.operation.sync;
  if (!last || !sync || sync.dryRun) return recorded;
  const isRecorded = status?.history?.some(({ deployStartedAt }) => deployStartedAt === last.startedAt);
  const succeeded = last.phase === "Succeeded";
  if (succeeded && isRecorded) return recorded;
  const result = succeeded && sync.resources?.length ? "Partial" : last.phase;
  const at = last.finishedAt ?? last.startedAt;
  return [
    ...recorded,
    { at, ...describe(last.syncResult ?? sync), initiatedBy: initiatorOf(last.operation), result },
  ];
}

/** Times are whole seconds, so of an app's entries in the same second, the one with the higher id comes first. */
export function newestFirst(a: Deployment, b: Deployment): number {
  const rank = ({ id }: Deployment): number => id ?? Number.MAX_SAFE_INTEGER;
  return Date.parse(b.at) - Date.parse(a.at) || a.app.localeCompare(b.app) || rank(b) - rank(a);
}
