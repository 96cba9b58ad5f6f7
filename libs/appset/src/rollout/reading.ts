import { hash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import {
  type Application,
  type ApplicationSpec,
  activeOperation,
  BLOCKER_CONDITIONS,
  isDeployedHeal,
  isOperating,
  isRecord,
  type Operation,
  RENDER_FAILURE,
  skipsReconcile,
  sourcesOf,
  TARGET_STATE_FAILURE,
} from "@flotilla/proto";
import type { PlannedApp } from "../plan/plan.ts";
import { canonical } from "../template/canonical.ts";
import { NO_DEPLOYMENT } from "./entry.ts";

type Compared = Pick<ApplicationSpec, "source" | "sources" | "destination">;

function comparedPart(spec: Compared): unknown {
  return canonical({ sources: [...sourcesOf(spec)], destination: spec.destination });
}

/** A short digest that ignores the order of keys. A set's status stores these, so the result must never change. */
export function sortedDigest(value: unknown): string {
  const text = JSON.stringify(value, (_, field: unknown) =>
    isRecord(field) ? Object.fromEntries(Object.entries(field).sort(([a], [b]) => (a < b ? -1 : 1))) : field,
  );
  return hash("sha256", text).slice(0, 10);
}

export function specDigest(spec: Compared): string {
  return sortedDigest(comparedPart(spec));
}

/** The spec that the Application has once the plan is carried out. A policy or an ignored field may keep its own. */
export function comingSpec({ app, live, steps }: PlannedApp): ApplicationSpec {
  return live && !steps.some(({ path }) => /^\/spec\/(source|destination)/.test(path)) ? live.spec : app.spec;
}

/**
 * Whether the Application's status describes the spec that the set wants. It must see every edit that `specDigest`
 * sees, such as an added `plugin: {}`, so it cannot use `isSameRecord`, which ignores all empty fields.
 */
export function isComparedAsPlanned({ live, steps }: PlannedApp): boolean {
  const sync = live?.status?.sync;
  if (
    !live ||
    !sync ||
    steps.some(({ path }) => /^\/spec\/(source|destination|ignoreDifferences)/.test(path))
  )
    return false;
  return !sync.comparedTo || isDeepStrictEqual(comparedPart(sync.comparedTo), comparedPart(live.spec));
}

/** Why the Application's status says nothing of its cluster or its source, as words that follow its name. */
export function blindness(live: Application | undefined): string | undefined {
  const isSkipped =
    skipsReconcile(live?.metadata.annotations) ||
    live?.status?.conditions?.some(({ type }) => type === BLOCKER_CONDITIONS["skip-reconcile"]);
  if (isSkipped) return "is not being reconciled";
  if (live?.status?.sync?.status !== "Unknown") return undefined;
  return failsToRender(live) ? RENDER_FAILURE : "cannot be compared";
}

export function failsToRender(live: Application | undefined): boolean {
  return live?.status?.conditions?.some(({ message }) => message.startsWith(TARGET_STATE_FAILURE)) ?? false;
}

export function comparedAtMs(live: Application | undefined): number {
  return Date.parse(live?.status?.reconciledAt ?? "") || 0;
}

export function healthChangedAtMs(live: Application | undefined): number {
  return Date.parse(live?.status?.health?.lastTransitionTime ?? "") || 0;
}

/** The operation that is requested or under way. */
export function currentOperation({ operation, status }: Application): Operation | undefined {
  return operation ?? activeOperation({ status })?.operation;
}

/** A repair of drift is an operation too, but no part of a rollout. */
export function isSyncing(live: Application): boolean {
  return isOperating(live) && !isDeployedHeal(currentOperation(live));
}

export function lastDeploymentId(live: Application | undefined): number {
  return live?.status?.history?.at(-1)?.id ?? NO_DEPLOYMENT;
}
