import { createHash } from "node:crypto";
import {
  isSamePinned,
  isSameRecord,
  isUnfinished,
  operationTarget,
  type Pinned,
  readPinned,
} from "@flotilla/engine";
import { ArgoAnnotation, isAutomated, type KubeObject, type OperationState } from "@flotilla/proto";
import { describeError } from "@flotilla/runtime";
import type { AdmittedPass } from "../reconcile/pass.ts";
import { type Desired, place } from "./placed.ts";
import type { RenderFailure, RenderSlot } from "./render-slot.ts";
import { type Rendered, toRendered } from "./rendered.ts";
import { renderJob } from "./request.ts";

export type Sourced =
  /** The first render of these sources is still running. The app is woken when it ends. */
  | { readonly kind: "pending" }
  | { readonly kind: "failed"; readonly failure: RenderFailure }
  | { readonly kind: "ready"; readonly desired: Desired };

/** Most renders end within this, and then one reconcile does the work of two. */
const BRIEF_WAIT_MS = 250;
/** For this long an outage of the repository changes no status. */
const OUTAGE_GRACE_MS = 180_000;
/** The fix for a waiting sync is most likely on its way. */
const WAITING_SYNC_POLL_MS = 10_000;
/** Routine lookups of one repository that fall this close together share an answer. */
const POLL_SHARING_MS = 10_000;

/** Starts whatever lookup is due, and returns the spec's manifests as far as they are known. */
export async function latestDesired(pass: AdmittedPass): Promise<Sourced> {
  const { app, state } = pass;
  const slot = state.latest;
  const last = app.status?.operationState?.operation.sync;
  const target = { ...readPinned(app.spec), revisions: [] };
  if (state.refreshSeenMs !== undefined) {
    slot.demand(state.refreshSeenMs, app.metadata.annotations?.[ArgoAnnotation.refresh] === "hard");
  }
  const isRoutine = slot.settled && demandPoll(pass);
  if (slot.ensure(renderJob(pass, target)) && !isRoutine)
    await pass.job.waitFor("source", slot.wait(BRIEF_WAIT_MS));
  if (slot.settled) pass.wakeIn(pollIntervalMs(pass) - (pass.shard.clock.nowMs() - slot.endedMs), "periodic");
  if (last?.manifests?.length && !last.dryRun) return localDesired(pass, target, last.manifests);
  if (slot.failure && !isInGrace(pass, slot.failure)) return { kind: "failed", failure: slot.failure };
  return slot.rendered ? ready(pass, slot.rendered) : { kind: "pending" };
}

/** The manifests that an operation deploys. They are the latest ones wherever that is the same thing. */
export async function operationDesired(pass: AdmittedPass, operation: OperationState): Promise<Sourced> {
  const { latest, pinned, operationSeenMs = pass.shard.clock.nowMs() } = pass.state;
  const target = operationTarget(pass.app, operation);
  const manifests = operation.operation.sync?.manifests;
  if (manifests?.length) return localDesired(pass, target, manifests);
  if (latest.rendered && isSamePinned(latest.rendered.pinned, target)) return ready(pass, latest.rendered);
  if (!target.revisions.some(Boolean) && isSameRecord(target.sources, readPinned(pass.app.spec).sources)) {
    latest.demand(operationSeenMs);
    return settledIn(pass, latest, { ...readPinned(pass.app.spec), revisions: [] });
  }
  pinned.demand(operationSeenMs);
  if (pinned.failure?.transient && pinned.settled && demandRetry(pass, pinned))
    pinned.demand(pass.shard.clock.nowMs());
  return settledIn(pass, pinned, target);
}

async function settledIn(pass: AdmittedPass, slot: RenderSlot, target: Pinned): Promise<Sourced> {
  if (slot.ensure(renderJob(pass, target))) await pass.job.waitFor("source", slot.wait(BRIEF_WAIT_MS));
  if (!slot.settled) return { kind: "pending" };
  if (slot.failure) return { kind: "failed", failure: slot.failure };
  return slot.rendered ? ready(pass, slot.rendered) : { kind: "pending" };
}

function ready(pass: AdmittedPass, rendered: Rendered): Sourced {
  const { app, state, site, apis, settings } = pass;
  const desired = place(rendered, {
    instance: state.instance,
    namespace: app.spec.destination.namespace ?? "",
    catalog: apis.catalog,
    settings,
    isExcluded: site.cache.isExcluded.bind(site.cache),
  });
  return { kind: "ready", desired };
}

/** `argocd app sync --local` sends its own manifests, which stand in for Git until the next operation. */
function localDesired(pass: AdmittedPass, target: Pinned, texts: readonly string[]): Sourced {
  try {
    if (pass.project.spec.signatureKeys?.length) throw new Error("the project requires signed commits");
    const manifests = texts.map((text): KubeObject => JSON.parse(text));
    const digest = createHash("sha256").update(texts.join("\n")).digest("hex");
    return ready(
      pass,
      toRendered(target, { manifests, digest, sources: target.sources.map(() => ({ revision: "" })) }),
    );
  } catch (error) {
    // A parser's message quotes its input, which may be a Secret.
    const reason = error instanceof SyntaxError ? "one of them is not JSON" : describeError(error);
    const message = `cannot use the operation's own manifests: ${reason}`;
    return {
      kind: "failed",
      failure: { message, transient: false, unanswered: false, sinceMs: 0, count: 1 },
    };
  }
}

/** An outage that nobody asked about leaves a good status as it is, for a while. */
function isInGrace({ app, state, shard }: AdmittedPass, failure: RenderFailure): boolean {
  const sync = app.status?.sync;
  return (
    failure.transient &&
    !(state.refreshSeenMs !== undefined && state.latest.settled) &&
    sync?.comparedTo !== undefined &&
    sync.status !== "Unknown" &&
    isSameRecord(readPinned(sync.comparedTo).sources, readPinned(app.spec).sources) &&
    shard.clock.nowMs() - failure.sinceMs < OUTAGE_GRACE_MS
  );
}

function demandPoll(pass: AdmittedPass): boolean {
  const { latest } = pass.state;
  const nowMs = pass.shard.clock.nowMs();
  const intervalMs = pollIntervalMs(pass);
  if (nowMs - latest.endedMs < intervalMs) return false;
  const { hardReconciliationMs } = pass.settings;
  const period = (atMs: number): number => Math.floor(atMs / hardReconciliationMs + pass.state.jitter);
  const hard = hardReconciliationMs > 0 && period(nowMs) !== period(latest.endedMs);
  latest.demand(nowMs - Math.min(intervalMs / 2, POLL_SHARING_MS), hard);
  return true;
}

function demandRetry(pass: AdmittedPass, slot: RenderSlot): boolean {
  const dueInMs = slot.endedMs + retryIntervalMs(slot, pass) - pass.shard.clock.nowMs();
  if (dueInMs > 0) pass.wakeIn(dueInMs);
  return dueInMs <= 0;
}

function retryIntervalMs({ failure }: RenderSlot, { shard }: AdmittedPass): number {
  if (!failure?.transient) return Number.POSITIVE_INFINITY;
  const longestMs =
    failure.unanswered || shard.clock.nowMs() - failure.sinceMs < OUTAGE_GRACE_MS ? 8_000 : 60_000;
  return Math.min(500 * 2 ** failure.count, longestMs);
}

function pollIntervalMs(pass: AdmittedPass): number {
  const { app, settings, state, shard } = pass;
  const { reconciliationMs, reconciliationJitterMs } = settings;
  const operation = app.status?.operationState;
  const mayBeReplaced = shard.flags.supersede && isAutomated(app) && isUnfinished(operation);
  // A period of 0 turns polling off, as in Argo CD.
  const routineMs =
    reconciliationMs > 0
      ? reconciliationMs + reconciliationJitterMs * state.jitter
      : Number.POSITIVE_INFINITY;
  const waitingMs = mayBeReplaced && reconciliationMs > 0 ? WAITING_SYNC_POLL_MS : routineMs;
  return Math.min(routineMs, waitingMs, retryIntervalMs(state.latest, pass));
}
