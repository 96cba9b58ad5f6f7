import {
  diffOneSided,
  type Finding,
  type ObjectAddress,
  type ResourceDiff,
  scrubSecretValues,
} from "@flotilla/engine";
import { ArgoAnnotation, type SyncStatus } from "@flotilla/proto";
import { describeError, yieldToEventLoop } from "@flotilla/runtime";
import type { ClusterRules } from "../resources/index.ts";
import type { Desired, Placed } from "../sources/placed.ts";
import type { Manifest } from "../sources/rendered.ts";
import type { LiveFacts, LiveSet, Present } from "./live.ts";
import type { AdmittedPass } from "./pass.ts";

/** The outcome of a diff, valid for one manifest and one version of the live object. */
export interface Verdict {
  readonly manifest: Manifest;
  readonly facts: LiveFacts;
  readonly modified: boolean;
  /** When the last lookup before the diff ended. */
  readonly lookupMs: number;
}

export interface Compared {
  readonly key: string;
  readonly address: ObjectAddress;
  readonly placed: Placed | undefined;
  readonly present: Present | undefined;
  readonly isHook: boolean;
  /** Undefined for what is not compared: hooks, skipped manifests and copies. */
  readonly status: SyncStatus | undefined;
  /** The app's own, no longer in Git, and permitted by the project. */
  readonly prunable: boolean;
  /** Why this object alone could not be judged. The rest of the app goes on. */
  readonly undecided?: string;
  /** Set if it was worked out in this pass, and not remembered from an earlier one. */
  readonly diff?: ResourceDiff;
}

export interface Comparison {
  /** Undefined where the manifests could not be had. */
  readonly desired: Desired | undefined;
  readonly live: LiveSet;
  /** Sorted by key. */
  readonly resources: readonly Compared[];
  /** Any of these blocks all applying and pruning. */
  readonly errors: readonly string[];
  readonly warnings: readonly Finding[];
}

/** Diffs between turns of the event loop. */
const SLICE = 50;
/**
 * A cluster's schemas can change without an event, so a lookup repeats old diffs: each that found drift,
 * and the others once they are this old.
 */
const MATCH_LIFETIME_MS = 10 * 60_000;

export async function compare(
  pass: AdmittedPass,
  desired: Desired | undefined,
  live: LiveSet,
): Promise<Comparison> {
  dropOutdatedVerdicts(pass);
  const errors = live.view.state === "failed" ? [`Failed to load live state: ${live.view.message}`] : [];
  const resources: Compared[] = [];
  for (const placed of desired?.resources ?? []) {
    if (resources.length % SLICE === SLICE - 1) await yieldToEventLoop();
    resources.push(await compareDesired(pass, desired as Desired, placed, live, errors));
  }
  const warnings = [
    ...(desired?.warnings ?? []),
    ...resources.flatMap((resource) => warningsAbout(pass, resource)),
  ];
  const described = new Set(resources.map(({ key }) => key));
  const hooks = new Set(desired?.hooks.map(({ key }) => key));
  for (const present of live.present.values()) {
    if (!present.tracked || described.has(present.key)) continue;
    resources.push(compareExtra(pass, present, hooks.has(present.key), desired !== undefined));
  }
  for (const key of pass.state.verdicts.keys()) if (!described.has(key)) pass.state.verdicts.delete(key);
  resources.sort((a, b) => (a.key < b.key ? -1 : 1));
  return { desired, live, resources, errors, warnings };
}

function dropOutdatedVerdicts({ app, state }: AdmittedPass): void {
  const { destination, ignoreDifferences, syncPolicy } = app.spec;
  const basis = JSON.stringify([
    destination.namespace,
    ignoreDifferences,
    syncPolicy?.syncOptions,
    app.metadata.annotations?.[ArgoAnnotation.compareOptions],
  ]);
  if (basis !== state.verdictBasis) state.verdicts.clear();
  state.verdictBasis = basis;
}

async function compareDesired(
  pass: AdmittedPass,
  desired: Desired,
  placed: Placed,
  live: LiveSet,
  errors: string[],
): Promise<Compared> {
  const { key, address, manifest } = placed;
  // What the project denies is not the app's to look at.
  const denied = pass.resourceProblem(address) !== undefined;
  const present = denied ? undefined : live.present.get(key);
  const base = { key, address, placed, present, isHook: false, prunable: false };
  if (manifest.role === "skipped") return { ...base, status: undefined };
  if (denied || (!present && live.observe(address).kind === "unknown")) return { ...base, status: "Unknown" };
  if (!present) return { ...base, status: "OutOfSync" };
  const { facts } = present;
  const lookupMs = pass.state.latest.endedMs;
  const known = pass.state.verdicts.get(key);
  if (known?.manifest === manifest && known.facts === facts && !isDue(known, lookupMs)) {
    return { ...base, status: known.modified ? "OutOfSync" : "Synced" };
  }
  try {
    const diff = await diffOf(pass, desired, base);
    if (diff.unknownBecause) return { ...base, status: "Unknown", undecided: diff.unknownBecause };
    pass.state.verdicts.set(key, { manifest, facts, modified: diff.modified, lookupMs });
    pass.state.diffCount++;
    return { ...base, status: diff.modified ? "OutOfSync" : "Synced", diff };
  } catch (error) {
    pass.job.signal.throwIfAborted();
    const reason = scrubSecretValues(describeError(error), [desired.target(placed), present.live.object]);
    errors.push(`Failed to compare ${key}: ${reason}`);
    return { ...base, status: "Unknown" };
  }
}

function isDue(verdict: Verdict, lookupMs: number): boolean {
  return lookupMs > verdict.lookupMs + (verdict.modified ? 0 : MATCH_LIFETIME_MS);
}

export async function diffOf(
  { app, site, job, apis, settings }: AdmittedPass,
  desired: Desired | undefined,
  { placed, present }: Pick<Compared, "placed" | "present">,
): ReturnType<ClusterRules["diff"]> {
  const target = placed && desired?.target(placed);
  const live = present?.live.object;
  if (!target || !live) return diffOneSided(target, live, settings);
  const { group, kind, version } = placed.address;
  const type = apis.catalog.find(group, kind, version);
  return job.waitFor("cluster", site.rules.diff({ desired: target, live, app, type }, job.signal));
}

function compareExtra(
  pass: AdmittedPass,
  present: Present,
  isRenderedHook: boolean,
  isKnown: boolean,
): Compared {
  const { key, live, facts } = present;
  const { group, version, kind, namespace, name } = live;
  const address = { group, version, kind, namespace, name };
  const isHook = facts.isHook || isRenderedHook;
  const base = { key, address, placed: undefined, present, isHook, prunable: false };
  if (isHook || facts.isCopy || isManagedNamespace(pass, address)) return { ...base, status: undefined };
  if (!isKnown || pass.resourceProblem(address) !== undefined) return { ...base, status: "Unknown" };
  return { ...base, status: "OutOfSync", prunable: true };
}

function isManagedNamespace({ app }: AdmittedPass, { group, kind, name }: ObjectAddress): boolean {
  const isDestination = group === "" && kind === "Namespace" && name === app.spec.destination.namespace;
  return isDestination && app.spec.syncPolicy?.managedNamespaceMetadata !== undefined;
}

function warningsAbout({ state }: AdmittedPass, { key, address, present, undecided }: Compared): Finding[] {
  if (undecided) return [{ type: "ComparisonError", message: `Failed to compare ${key}: ${undecided}` }];
  const owner = present?.facts.owner;
  if (owner === undefined || owner === state.instance) return [];
  const message = `${address.kind}/${address.name} is part of applications ${state.key} and ${owner.replace("_", "/")}`;
  return [{ type: "SharedResourceWarning", message }];
}
