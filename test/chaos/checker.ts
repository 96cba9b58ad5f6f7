import { spanHolds, spanOfId } from "@flotilla/proto";
import type { AuditEvent } from "@flotilla/sandbox";

/** How long after a stall a write that it held back may take to arrive. */
const RELEASE_MS = 2_000;
/** The resources whose writes a job waits for before it does anything else. */
const AWAITED = ["applications", "applicationsets"];
/** A coordinator's user agent, which its `--id` follows after a slash. */
const COORDINATOR_AGENT = "flotilla-coordinator";

/** Stands in a `Takeover` where a cluster's name would, when a coordinator begins to lead. */
export const LEADERSHIP = "the leadership";

/** A write by Flotilla that the API server carried out. */
export interface Write {
  readonly atMs: number;
  /** A shard's id, or the user agent of another part of Flotilla. */
  readonly writer: string;
  readonly verb: string;
  readonly created: boolean;
  readonly resource: string;
  readonly name: string;
  /** The cluster whose owner alone may make it, if any. */
  readonly cluster: string | undefined;
  /** That of the app for which it was made. */
  readonly position?: number;
}

/** A shard began to serve a cluster, or a coordinator began to lead. `shard` names the process in both cases. */
export interface Takeover {
  readonly atMs: number;
  readonly shard: string;
  readonly cluster: string;
  /** The first and last position that it covers, if not the whole cluster. */
  readonly part?: string;
}

/** A shard or a coordinator was frozen or cut off, so that a request already on its way could not arrive. */
export interface Stall {
  readonly shard: string;
  readonly fromMs: number;
  readonly untilMs: number;
}

export function toWrites(
  events: readonly AuditEvent[],
  clusterOf: (namespace: string, name: string) => string | undefined,
  positionOf: (name: string) => number | undefined = () => undefined,
): Write[] {
  return events.flatMap(({ userAgent = "", objectRef, responseStatus, requestURI, verb, stageTimestamp }) => {
    const code = responseStatus?.code ?? 0;
    if (!objectRef || code >= 300 || requestURI.includes("dryRun")) return [];
    const { resource, namespace = "", name = "" } = objectRef;
    const writer = userAgent.replace("flotilla-shard/", "");
    const cluster = clusterOf(namespace, name);
    return [
      {
        atMs: Date.parse(stageTimestamp),
        writer,
        verb,
        created: code === 201,
        resource,
        name,
        cluster,
        position: positionOf(name),
      },
    ];
  });
}

function describe({ atMs, writer, verb, resource, name }: Write): string {
  return `${new Date(atMs).toISOString()} ${writer}: ${verb} ${resource}/${name}`;
}

/** Deletions of anything but a hook or an object that had already left Git. */
export function wrongDeletions(writes: readonly Write[], removedAtMs: ReadonlyMap<string, number>): string[] {
  return writes
    .filter(({ verb, resource, cluster }) => verb.startsWith("delete") && cluster && resource !== "jobs")
    .filter(({ name, atMs }) => (removedAtMs.get(name) ?? Infinity) > atMs)
    .map(describe);
}

function spanOf({ part }: Takeover): ReturnType<typeof spanOfId> {
  return spanOfId(part ? `part:${part}:` : "");
}

/** The takeover by which a position in a cluster, or the leadership, was held at that time. */
function holderAt(
  takeovers: readonly Takeover[],
  cluster: string,
  atMs: number,
  position = 0,
): Takeover | undefined {
  return takeovers
    .filter((one) => one.cluster === cluster && one.atMs <= atMs && spanHolds(spanOf(one), position))
    .reduce<Takeover | undefined>((last, one) => (last && last.atMs > one.atMs ? last : one), undefined);
}

/** The stalls of a process that began before a takeover. */
function stallsBefore(stalls: readonly Stall[], process: string | undefined, takeoverMs: number): Stall[] {
  return stalls.filter(({ shard, fromMs }) => shard === process && fromMs < takeoverMs);
}

export function isCoordinators({ writer }: Write): boolean {
  return writer.startsWith(COORDINATOR_AGENT);
}

/** The process that made a write, and what it had to hold: the leadership for a coordinator, else the cluster. */
function claimOf(write: Write): { process: string; post: string | undefined } {
  return isCoordinators(write)
    ? { process: write.writer.replace(`${COORDINATOR_AGENT}/`, ""), post: LEADERSHIP }
    : { process: write.writer, post: write.cluster };
}

/**
 * A shard's writes that landed while another shard, or none, served the cluster, and a coordinator's that landed
 * while another, or none, led. Kubernetes has no fencing tokens, so those that a stall of their process held back
 * from before the takeover are within the documented window. A job waits for each patch of its Application or
 * ApplicationSet, so a write before or after one began after the stall.
 */
export function lateWrites(
  writes: readonly Write[],
  takeovers: readonly Takeover[],
  stalls: readonly Stall[],
): { withinWindow: string[]; outsideWindow: string[] } {
  const result = { withinWindow: [] as string[], outsideWindow: [] as string[] };
  const excused = new Map<string, Write>();
  for (const write of writes) {
    const { process, post } = claimOf(write);
    if (!post) continue;
    const holder = holderAt(takeovers, post, write.atMs, write.position);
    if (holder?.shard === process) continue;
    const stall = stallsBefore(stalls, process, holder?.atMs ?? 0).find(
      ({ untilMs }) => untilMs <= write.atMs && write.atMs <= untilMs + RELEASE_MS,
    );
    const job = `${process} ${stall?.untilMs} ${/^app-\d+/.exec(write.name)?.[0]}`;
    const earlier = excused.get(job);
    const heldBack =
      stall && !(earlier && [earlier, write].some(({ resource }) => AWAITED.includes(resource)));
    if (heldBack) excused.set(job, write);
    (heldBack ? result.withinWindow : result.outsideWindow).push(
      `${describe(write)}, while ${holder?.shard ?? "nobody"} held ${post}`,
    );
  }
  return result;
}

/** How many of the takeovers were from a process that was stalled. Only then can a write be late. */
export function takenFromStalled(takeovers: readonly Takeover[], stalls: readonly Stall[]): number {
  return takeovers.filter((takeover) => {
    const { cluster, atMs, shard: next } = takeover;
    const former = holderAt(takeovers, cluster, atMs - 1, spanOf(takeover).from)?.shard;
    return former !== next && stallsBefore(stalls, former, atMs).some(({ untilMs }) => atMs < untilMs);
  }).length;
}

/** The part of a hook Job's name that says for which app and commit it runs. */
export function hookKey(app: string, revision: string): string {
  return `${app}-hook-${revision.slice(0, 7)}`;
}

/** Hooks that ran more than once for one commit, beyond the rerun that each failed attempt earns. */
export function repeatedHooks(
  writes: readonly Write[],
  failedAttempts: ReadonlyMap<string, ReadonlySet<string>>,
): string[] {
  const runs = new Map<string, Write[]>();
  for (const write of writes.filter(({ created, resource }) => created && resource === "jobs")) {
    const key = write.name.replace(/-presync-\d+$/, "");
    runs.set(key, [...(runs.get(key) ?? []), write]);
  }
  return [...runs]
    .filter(([key, created]) => created.length > 1 + (failedAttempts.get(key)?.size ?? 0))
    .map(([, created]) => created.map(describe).join(", then "));
}
