import type { Finding, ObjectAddress } from "@flotilla/engine";
import { type Application, qualifiedName } from "@flotilla/proto";
import type { Admitted } from "../admission.ts";
import { liveStateFailure } from "../blocker.ts";
import { type Again, ask } from "../decision.ts";
import type { Desired, Placed } from "../sources/placed.ts";
import { aliasesIn } from "./aliases.ts";
import { diffBasis } from "./basis.ts";
import { type LiveSet, observe, type Present } from "./live.ts";
import {
  type Compared,
  type Comparison,
  type DiffInputs,
  type DiffQuestion,
  hasSameInputs,
  type Verdict,
} from "./verdict.ts";

/**
 * A cluster's schemas can change without an event, so a lookup repeats old diffs: each that found drift,
 * and the others once they are this old.
 */
const MATCH_LIFETIME_MS = 10 * 60_000;

/** Gives each object of the app its sync status. Asks for the diffs that are not remembered. */
export function compare(context: Admitted, desired: Desired | undefined, live: LiveSet): Again | Comparison {
  const basis = diffBasis(context);
  const resources: Compared[] = [];
  const questions: DiffQuestion[] = [];
  for (const placed of desired?.resources ?? []) {
    const compared = compareDesired(context, desired as Desired, placed, live, basis);
    if ("inputs" in compared) questions.push(compared);
    else resources.push(compared);
  }
  if (questions.length > 0) return ask(context, { kind: "diff", questions });
  const errors = [
    ...(live.view.state === "failed" ? [liveStateFailure(context.cluster, live.view.message)] : []),
    ...resources.flatMap(({ key, answer }) =>
      answer?.kind === "failed" ? [`Failed to compare ${key}: ${answer.reason}`] : [],
    ),
  ];
  const warnings = [...(desired?.warnings ?? []), ...resources.flatMap((one) => warningsAbout(context, one))];
  const described = new Set(resources.map(({ key }) => key));
  const hooks = new Set(desired?.hooks.map(({ key }) => key));
  const aliases = aliasesIn(context, live, desired);
  for (const present of live.present.values()) {
    if (!present.tracked || described.has(present.key) || aliases.has(present.key)) continue;
    resources.push(compareExtra(context, present, hooks.has(present.key), desired !== undefined));
  }
  resources.sort((a, b) => (a.key < b.key ? -1 : 1));
  return { desired, live, basis, resources, aliases, errors, warnings };
}

function compareDesired(
  context: Admitted,
  desired: Desired,
  placed: Placed,
  live: LiveSet,
  basis: string,
): Compared | DiffQuestion {
  const { denial, answers, verdicts, renders } = context;
  const { key, address, manifest } = placed;
  // An object that the project denies is not read, so that its live state is not shown through this app.
  const denied = denial(address) !== undefined;
  const present = denied ? undefined : live.present.get(key);
  const base = {
    key,
    address,
    placed,
    present,
    isHook: false,
    prunable: false,
    status: undefined,
    answer: undefined,
  };
  if (manifest.role === "skipped") return base;
  if (denied || (!present && observe(live, address).kind === "unknown"))
    return { ...base, status: "Unknown" };
  if (!present) return { ...base, status: "OutOfSync" };
  const inputs = diffInputs(context, present, basis);
  const answer = answers.diffs.get(manifest);
  if (answer && hasSameInputs(answer.inputs, inputs)) {
    if (answer.kind !== "diffed") return { ...base, status: "Unknown", answer };
    return { ...base, status: answer.diff.modified ? "OutOfSync" : "Synced", answer };
  }
  const known = verdicts.get(manifest);
  if (known && hasSameInputs(known.inputs, inputs) && !isDue(known, renders.latest.endedMs))
    return { ...base, status: known.modified ? "OutOfSync" : "Synced" };
  return { desired, placed, present, inputs };
}

export function diffInputs({ schemaChanges }: Admitted, { facts, live }: Present, basis: string): DiffInputs {
  return { digest: facts.digest, basis, schemaChanges: schemaChanges.get(live.group) ?? 0 };
}

function isDue(verdict: Verdict, lookupMs: number): boolean {
  return lookupMs > verdict.lookupMs + (verdict.modified ? 0 : MATCH_LIFETIME_MS);
}

function compareExtra(
  { app, denial }: Admitted,
  present: Present,
  isRenderedHook: boolean,
  isKnown: boolean,
): Compared {
  const { key, live, facts } = present;
  const { group, version, kind, namespace, name } = live;
  const address = { group, version, kind, namespace, name };
  const isHook = facts.isHook || isRenderedHook;
  const base = { key, address, placed: undefined, present, isHook, prunable: false };
  if (isHook || facts.isCopy || isManagedNamespace(app, address)) return { ...base, status: undefined };
  if (!isKnown || denial(address) !== undefined) return { ...base, status: "Unknown" };
  return { ...base, status: "OutOfSync", prunable: true };
}

function isManagedNamespace({ spec }: Application, { group, kind, name }: ObjectAddress): boolean {
  const isDestination = group === "" && kind === "Namespace" && name === spec.destination.namespace;
  return isDestination && spec.syncPolicy?.managedNamespaceMetadata !== undefined;
}

function warningsAbout({ app, instance }: Admitted, { key, address, present, answer }: Compared): Finding[] {
  if (answer?.kind === "undecided")
    return [{ type: "ComparisonError", message: `Failed to compare ${key}: ${answer.reason}` }];
  const owner = present?.facts.owner;
  if (owner === undefined || owner === instance) return [];
  const apps = `${qualifiedName(app)} and ${owner.replace("_", "/")}`;
  return [
    {
      type: "SharedResourceWarning",
      message: `${address.kind}/${address.name} is part of applications ${apps}`,
    },
  ];
}
