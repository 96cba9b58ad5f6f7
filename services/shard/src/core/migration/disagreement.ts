import { describeAddress, isSamePinned } from "@flotilla/engine";
import {
  type Application,
  type ResourceStatus,
  resourceKey,
  type ShadowDiff,
  shortRevision,
  some,
} from "@flotilla/proto";
import type { Admitted } from "../admission.ts";
import type { Compared } from "../compare/verdict.ts";
import { type Again, ask, isAgain } from "../decision.ts";
import { pinnedDesired } from "../sources/desired.ts";
import type { Desired } from "../sources/placed.ts";
import { NEVER } from "../sources/render-state.ts";
import type { Assessment } from "../status/assess.ts";
import { managedResource } from "../status/managed-resource.ts";
import {
  causeOf,
  type Difference,
  describeDifferences,
  differencesIn,
  differingPaths,
} from "./differences.ts";
import { lastCompared } from "./last-compared.ts";
import { shortDigest } from "./short-digest.ts";

/** One way in which Flotilla's conclusion is not the one in Argo CD's status. Argo CD may only be behind. */
export interface Disagreement {
  readonly reason: string;
  readonly cause: string;
  readonly diffs?: readonly ShadowDiff[];
  /** The live state that it rests on. If that changes, it is a new disagreement. */
  readonly evidence?: unknown;
  /** Set where Argo CD is often behind: it must disagree in a comparison made this long after Flotilla's. */
  readonly patienceMs?: number;
}

/** Argo CD remembers a branch's commit for three minutes, and puts off a self-heal for up to five. */
export const ARGO_SLOWEST_MS = 330_000;
/** The diffs of one app travel in one message, and are kept for as long as it differs. */
const MAX_DIFF_CHARACTERS = 256 * 1024;

/** A disagreement whose cause is a digest of its reason without the app's name, so that like causes group. */
export function plainly(reason: string, app: Application, patienceMs?: number): Disagreement {
  return { reason, cause: shortDigest(reason.replaceAll(app.metadata.name, ""), 8), patienceMs };
}

/** In a busy repository the two are seldom at one commit, so commits that leave the app's manifests alone do not count. */
export function onRevision(context: Admitted, { rendered }: Desired): Again | Disagreement | undefined {
  const theirs = lastCompared(context.app);
  if (isSamePinned(theirs, rendered.pinned)) return undefined;
  const earlier = theirs.revisions.some(Boolean) ? pinnedDesired(context, theirs, NEVER) : undefined;
  if (isAgain(earlier)) return earlier;
  if (earlier?.kind === "ready" && earlier.desired.rendered.digest === rendered.digest) return undefined;
  const [argo, flotilla] = [theirs, rendered.pinned].map(({ revisions }) =>
    revisions.map(shortRevision).join(", "),
  );
  const reason = `Argo CD is at revision ${argo}, and Flotilla at ${flotilla}`;
  return { reason, cause: shortDigest("revision", 8), patienceMs: ARGO_SLOWEST_MS };
}

/** Compares object by object, at a revision that both have. */
export function onObjects(
  context: Admitted,
  assessment: Assessment,
  desired: Desired,
): Again | Disagreement | undefined {
  const { comparison, resources } = assessment;
  const stateOf = (one: ResourceStatus | undefined): string =>
    !one || one.hook || !one.status ? "not compared" : one.requiresPruning ? "to be pruned" : one.status;
  const theirs = new Map(context.app.status?.resources?.map((one) => [resourceKey(one), one]));
  const [disputed, drifted]: [Compared[], Compared[]] = [[], []];
  const others: string[] = [];
  const kinds = new Set<string>();
  const note = (ref: Compared["address"] | ResourceStatus, argo: string, flotilla: string): void => {
    const { group = "", version = "", kind = "", namespace = "", name = "" } = ref;
    others.push(
      `${describeAddress({ group, version, kind, namespace, name })} is ${argo} for Argo CD and ${flotilla} for Flotilla`,
    );
    kinds.add(`${kind} ${argo} ${flotilla}`);
  };
  for (const [index, resource] of comparison.resources.entries()) {
    const [argo, flotilla] = [stateOf(theirs.get(resource.key)), stateOf(resources[index])];
    theirs.delete(resource.key);
    if (resource.status === "OutOfSync") (argo === flotilla ? drifted : disputed).push(resource);
    else if (argo !== flotilla) note(resource.address, argo, flotilla);
  }
  for (const one of theirs.values())
    if (stateOf(one) !== "not compared") note(one, stateOf(one), "not compared");

  const differences = differencesIn(context, comparison, disputed);
  if (isAgain(differences)) return differences;
  if (differences.length > 0) {
    const diffs = differences.map((one) => againstLive(context, one, desired));
    const evidence = disputed.map(({ present }) => present?.live.uid);
    return { ...wouldWrite("Flotilla would", differences, diffs), evidence };
  }
  if (others.length > 0) return { reason: some(others, 2), cause: shortDigest([...kinds].sort(), 8) };
  return onTargets(context, drifted, desired);
}

/** Both call these objects OutOfSync, and could still want different things. Argo CD's diffs in Redis tell. */
function onTargets(
  context: Admitted,
  drifted: readonly Compared[],
  desired: Desired,
): Again | Disagreement | undefined {
  // The values of a Secret are masked there.
  const comparable = drifted.filter(
    ({ placed, address }) => placed && (address.group || address.kind !== "Secret"),
  );
  if (comparable.length === 0) return undefined;
  const { argoTargets } = context.answers;
  if (!argoTargets) return ask(context, { kind: "readArgoTargets" });
  const found = comparable.flatMap((resource) => {
    const before = argoTargets.get(resource.key);
    const target = resource.placed && desired.target(resource.placed);
    const paths = before ? differingPaths(JSON.parse(before), target, "") : [];
    if (!before || paths.length === 0) return [];
    const difference = { resource, change: "update", paths } as const;
    return [{ difference, diff: diffOf(difference, before, JSON.stringify(target)) }];
  });
  if (found.length === 0) return undefined;
  return wouldWrite(
    "compared with Argo CD's next sync, Flotilla's would",
    found.map(({ difference }) => difference),
    found.map(({ diff }) => diff),
  );
}

function wouldWrite(
  subject: string,
  differences: readonly Difference[],
  all: readonly ShadowDiff[],
): Disagreement {
  let room = MAX_DIFF_CHARACTERS;
  const diffs = all.filter(({ before, after }) => {
    const fits = before.length + after.length <= room;
    if (fits) room -= before.length + after.length;
    return fits;
  });
  return { reason: `${subject} ${describeDifferences(differences)}`, cause: causeOf(differences), diffs };
}

function againstLive({ settings }: Admitted, difference: Difference, desired: Desired): ShadowDiff {
  const { resource, change } = difference;
  const diff = resource.answer?.kind === "diffed" ? resource.answer.diff : undefined;
  const masked = managedResource(resource, desired, diff, settings);
  return change === "update"
    ? diffOf(difference, masked.normalizedLiveState, masked.predictedLiveState)
    : diffOf(difference, masked.liveState, masked.targetState);
}

function diffOf({ resource, change }: Difference, before: string, after: string): ShadowDiff {
  const { group, kind, namespace, name } = resource.address;
  return { group, kind, namespace, name, change, before, after };
}

/** Compares the app's own sync and health status. */
export function onStatus(app: Application, { change }: Assessment): Disagreement | undefined {
  const [argo, flotilla] = [app.status, change.status];
  if (argo?.sync?.status !== flotilla?.sync?.status)
    return plainly(
      `the app is ${argo?.sync?.status} for Argo CD and ${flotilla?.sync?.status} for Flotilla`,
      app,
    );
  if (argo?.health?.status === flotilla?.health?.status) return undefined;
  const reason = `its health is ${argo?.health?.status} for Argo CD and ${flotilla?.health?.status} for Flotilla`;
  return plainly(reason, app, argo?.health?.status === "Progressing" ? 0 : undefined);
}
