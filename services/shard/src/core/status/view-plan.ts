import { hash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { isUnfinished } from "@flotilla/engine";
import { APP_VIEW_TTL_MS, type ApplicationStatus, type Settings } from "@flotilla/proto";
import { settingsBasis } from "../compare/basis.ts";
import type { Comparison } from "../compare/verdict.ts";

/** A change of live state that alters no verdict rewrites an app's diffs at most this often, for each object. */
const REDIFF_MS_PER_OBJECT = 20;

/** Manifests of this size make diffs that are too costly to rewrite after each wave of a sync. */
const LARGE = { fromBytes: 1 << 20, msPerMiB: 6_000, longestMs: 30_000 };

/** How long a large app's diffs still wait for its running sync to end. */
export function diffDelayMs(
  { operationState }: ApplicationStatus,
  { resources }: Pick<Comparison, "resources">,
  wallMs: number,
): number {
  if (!operationState || !isUnfinished(operationState)) return 0;
  const bytes = resources.reduce((sum, { placed }) => sum + (placed?.manifest.body.length ?? 0), 0);
  if (bytes < LARGE.fromBytes) return 0;
  const patienceMs = Math.min((bytes / 2 ** 20) * LARGE.msPerMiB, LARGE.longestMs);
  const runningMs = wallMs - Date.parse(operationState.startedAt);
  return runningMs >= 0 ? Math.max(0, patienceMs - runningMs) : 0;
}

/** Digests of what an app's views are made from. */
export interface Inputs {
  readonly tree: string;
  /** The objects and their sync status. */
  readonly verdicts: string;
  /** The objects' live versions and diffs. */
  readonly versions: string;
}

export function viewDigest(content: Uint8Array | string): string {
  return hash("sha1", content, "base64");
}

/** `diffCount` changes whenever one of the app's diffs has been made again. */
export function viewInputs(
  { resources, desired, basis }: Comparison,
  treeJson: string,
  settings: Settings,
  diffCount: number,
): Inputs {
  const { views } = settingsBasis(settings);
  const verdicts = resources.map(({ key, status }) => key + status).join();
  return {
    tree: viewDigest(views + treeJson),
    verdicts: viewDigest(`${views} ${basis} ${desired?.rendered.digest} ${verdicts}`),
    versions: viewDigest(
      [diffCount, ...resources.map(({ present }) => present?.live.resourceVersion)].join(),
    ),
  };
}

/** Digests of the values as Redis holds them. */
export interface Stored {
  readonly tree?: string;
  readonly managed?: string;
}

/** What Redis was last given for an app, so that nothing is written twice. */
export interface Published {
  readonly inputs: Inputs;
  readonly stored: Stored;
  readonly managedAtMs: number;
  /** Each lookup in Git checks both values and renews them, which repairs a flush. */
  readonly renderEndedMs: number;
}

export interface Situation {
  readonly inputs: Inputs;
  readonly objects: number;
  readonly isRequested: boolean;
  readonly diffDelayMs?: number;
  readonly nowMs: number;
  readonly renderEndedMs: number;
}

export interface ViewPlan {
  /** If Redis still holds these, renewing them takes the place of the writes. */
  readonly renew?: Stored;
  readonly writeTree: boolean;
  readonly writeManaged: boolean;
  /** The diffs have changed, and are put off for this long. */
  readonly managedDueInMs?: number;
  /** What Redis holds afterwards, but for the digests of the values that are written. */
  readonly next: Published;
}

export function planViews(last: Published | undefined, situation: Situation): ViewPlan {
  const { inputs, objects, isRequested, diffDelayMs, nowMs, renderEndedMs } = situation;
  const rewritten: Published = { inputs, stored: {}, managedAtMs: nowMs, renderEndedMs };
  if (diffDelayMs) {
    const known = last ?? { ...rewritten, inputs: { tree: "", verdicts: "", versions: "" } };
    const next = { ...known, inputs: { ...known.inputs, tree: inputs.tree } };
    return {
      writeTree: known.inputs.tree !== inputs.tree,
      writeManaged: false,
      managedDueInMs: diffDelayMs,
      next,
    };
  }
  const isCurrent =
    !isRequested && last?.renderEndedMs === renderEndedMs && nowMs - last.managedAtMs < APP_VIEW_TTL_MS / 4;
  if (!isCurrent) {
    const renew = last && isDeepStrictEqual(last.inputs, inputs) ? last.stored : undefined;
    return { renew, writeTree: true, writeManaged: true, next: rewritten };
  }
  const writeTree = last.inputs.tree !== inputs.tree;
  const isMinor = last.inputs.verdicts === inputs.verdicts;
  const isChanged = !isMinor || last.inputs.versions !== inputs.versions;
  const dueInMs = isMinor ? last.managedAtMs + objects * REDIFF_MS_PER_OBJECT - nowMs : 0;
  if (isChanged && dueInMs <= 0)
    return { writeTree, writeManaged: true, next: { ...rewritten, stored: last.stored } };
  const next = { ...last, inputs: { ...last.inputs, tree: inputs.tree } };
  return { writeTree, writeManaged: false, managedDueInMs: isChanged ? dueInMs : undefined, next };
}
