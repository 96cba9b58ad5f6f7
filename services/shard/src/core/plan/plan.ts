import { type HookType, planId, SYNC_PHASES } from "@flotilla/engine";
import {
  type ApiPlan,
  type AppPlanRequest,
  LIVE_STATE_FAILURE,
  type ResourceRef,
  sourcesOf,
  TARGET_STATE_FAILURE,
} from "@flotilla/proto";
import { type Admitted, admit, admitted } from "../admission.ts";
import { compare } from "../compare/compare.ts";
import { type LiveSet, stalenessOf } from "../compare/live.ts";
import { readLive } from "../compare/read.ts";
import type { Comparison } from "../compare/verdict.ts";
import { type Again, ask, isAgain } from "../decision.ts";
import { forecastCascade } from "../deletion/forecast.ts";
import { refOnly } from "../deletion/gate.ts";
import { shadowedShortage } from "../shortage.ts";
import type { AppSnapshot } from "../snapshot.ts";
import { desiredOf, pinnedDesired, renderLatest, type Sourced } from "../sources/desired.ts";
import { specTarget } from "../sources/order.ts";
import type { Desired } from "../sources/placed.ts";
import { NEVER } from "../sources/render-state.ts";
import { forecastPrune } from "../sync/forecast.ts";

export interface PlanQuestion extends Pick<AppPlanRequest, "action" | "revisions"> {
  /** A branch among `revisions` is looked up after this. */
  readonly askedMs: number;
}

export type Planned =
  /** A deletion compares nothing. */
  | { readonly kind: "ready"; readonly plan: ApiPlan; readonly comparison?: Comparison }
  /** The app is woken when this wait ends. */
  | { readonly kind: "pending"; readonly reason: string }
  | { readonly kind: "impossible"; readonly reason: string };

const RENDERING: Planned = { kind: "pending", reason: "waiting for a repo-server to render the app" };

/**
 * Works out what a sync by hand, or the app's deletion, would do, by the rules that would then do it.
 * Its effects are all questions, so nothing is written anywhere.
 */
export function decidePlan(snapshot: AppSnapshot, question: PlanQuestion): Again | Planned {
  const { apis, answers, shortage, settingsProblem } = snapshot;
  if (shortage)
    return {
      kind: shortage.kind === "refused" ? "impossible" : "pending",
      reason: shadowedShortage(shortage).reason,
    };
  const project = admit(snapshot);
  if (Array.isArray(project)) return impossible(project.map(({ message }) => message).join("; "));
  if (settingsProblem) return impossible(settingsProblem);
  if (!apis)
    return answers.apisFailure === undefined
      ? ask(snapshot, { kind: "awaitApis" })
      : impossible(`${LIVE_STATE_FAILURE}: ${answers.apisFailure}`);
  const context = admitted(snapshot, project, apis);
  const sourced = manifestsFor(context, question);
  if (isAgain(sourced)) return sourced;
  if (sourced.kind === "pending") return RENDERING;
  if (sourced.kind === "failed" && question.action === "sync")
    return impossible(`${TARGET_STATE_FAILURE}: ${sourced.failure.message}`);
  const desired = desiredOf(sourced);
  const live = readLive(context, desired?.resources);
  if (isAgain(live)) return live;
  const { state, message } = live.view;
  if (state === "loading")
    return { kind: "pending", reason: `waiting for the cluster's live state: ${message}` };
  if (state === "failed") return impossible(`${LIVE_STATE_FAILURE}: ${message}`);
  return desired && question.action === "sync"
    ? planOfSync(context, desired, live)
    : planOfDeletion(context, desired, live);
}

function impossible(reason: string): Planned {
  return { kind: "impossible", reason };
}

/** Without revisions, these are the manifests that the app's status is about: Git is not asked again. */
function manifestsFor(context: Admitted, { revisions, askedMs }: PlanQuestion): Again | Sourced {
  const { app, renders } = context;
  if (revisions) {
    const chosen = sourcesOf(app.spec).map((_, index) => revisions[index] ?? "");
    return pinnedDesired(context, { ...specTarget(app), revisions: chosen }, askedMs);
  }
  const again = renderLatest(context, {});
  if (again) return again;
  const { failure, rendered } = renders.latest;
  if (failure && !(failure.transient && rendered)) return { kind: "failed", failure };
  return rendered ? pinnedDesired(context, rendered.pinned, NEVER) : { kind: "pending" };
}

function planOfSync(context: Admitted, desired: Desired, live: LiveSet): Again | Planned {
  const { app } = context;
  const comparison = compare(context, desired, live);
  if (isAgain(comparison)) return comparison;
  const { errors, resources } = comparison;
  if (errors.length > 0) return impossible(errors.join("; "));
  const { doomed, spared } = forecastPrune(context, comparison, {
    prune: true,
    syncOptions: app.spec.syncPolicy?.syncOptions,
  });
  const unknown = resources.find(({ status }) => status === "Unknown");
  const plan = {
    revisions: [...desired.rendered.pinned.revisions],
    changes: resources.flatMap(({ address, placed, present, status }) =>
      placed && status === "OutOfSync"
        ? [{ ...refOnly(address), change: present ? ("update" as const) : ("create" as const) }]
        : [],
    ),
    deletions: [...doomed.values()].map(({ address }) => refOnly(address)),
    spared: [...spared],
    hooks: hooksOf(desired, SYNC_PHASES),
    caveat:
      staleView(live) ??
      (unknown && (context.denial(unknown.address) ?? `${unknown.key} could not be compared`)),
  };
  return { kind: "ready", plan: { ...plan, id: planId(app, plan, desired.rendered.digest) }, comparison };
}

function planOfDeletion(context: Admitted, desired: Desired | undefined, live: LiveSet): Planned {
  const { doomed, spared } = forecastCascade(context, live);
  const plan = {
    revisions: [...(desired?.rendered.pinned.revisions ?? [])],
    changes: [],
    deletions: doomed,
    spared,
    hooks: desired ? hooksOf(desired, ["PreDelete", "PostDelete"]) : [],
    caveat:
      staleView(live) ??
      (desired ? undefined : "the source does not render, so its delete hooks are not listed"),
  };
  return { kind: "ready", plan: { ...plan, id: planId(context.app, plan, "deletion") } };
}

function staleView(live: LiveSet): string | undefined {
  const staleness = stalenessOf(live);
  return staleness && `the cluster's live state is out of date: ${staleness}`;
}

/** A hook without a name of its own is shown by its `generateName`. */
function hooksOf(desired: Desired, types: readonly HookType[]): (ResourceRef & { type: string })[] {
  const byWave = desired.hooks.toSorted((a, b) => a.manifest.wave - b.manifest.wave);
  return types.flatMap((type) =>
    byWave
      .filter(({ manifest }) => manifest.hookTypes.includes(type))
      .map((placed) => {
        const name = placed.address.name || `${desired.target(placed).metadata.generateName}*`;
        return { ...refOnly(placed.address), name, type };
      }),
  );
}
