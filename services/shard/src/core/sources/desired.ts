import { createHash } from "node:crypto";
import {
  demandsSignatures,
  isSamePinned,
  isSameRecord,
  operationTarget,
  type Pinned,
  readPinned,
} from "@flotilla/engine";
import { type Application, isDeployedHeal, type KubeObject, type OperationState } from "@flotilla/proto";
import { describeError, PlainBody } from "@flotilla/runtime/pure";
import type { Admitted } from "../admission.ts";
import { type Again, ask } from "../decision.ts";
import { refreshOf } from "../memory.ts";
import { renderOrder, specTarget, type Urgency } from "./order.ts";
import { type Desired, place } from "./placed.ts";
import { duePoll, OUTAGE_GRACE_MS, retryIntervalMs } from "./polling.ts";
import { covers, NEVER, type RenderFailure, type SlotName } from "./render-state.ts";
import { type Loaded, type Rendered, toManifests, toRendered } from "./rendered.ts";

export type Sourced =
  /** The first render of these sources is still running. The app is woken when it ends. */
  | { readonly kind: "pending" }
  | { readonly kind: "failed"; readonly failure: RenderFailure }
  | { readonly kind: "ready"; readonly desired: Desired };

export function desiredOf(sourced: Sourced): Desired | undefined {
  return sourced.kind === "ready" ? sourced.desired : undefined;
}

/** Orders a render of the spec's sources, unless the last one or the running one is new enough. */
export function renderLatest(context: Admitted, urgency: Urgency): Again | undefined {
  return render(context, "latest", specTarget(context.app), urgency);
}

/** Orders whatever lookup is due. Otherwise returns the manifests of `app`'s spec as far as they are known. */
export function latestDesired(context: Admitted, app: Application): Again | Sourced {
  const { refreshSeenMs } = context.requests;
  const hardMs = refreshOf(app) === "hard" ? refreshSeenMs : undefined;
  const poll = duePoll(context);
  const again =
    renderLatest(context, { lookupMs: refreshSeenMs, hardMs }) ?? (poll && renderLatest(context, poll));
  if (again) return again;
  const last = app.status?.operationState?.operation.sync;
  if (last?.manifests?.length && !last.dryRun) return localDesired(context, specTarget(app), last.manifests);
  const { failure, rendered } = context.renders.latest;
  if (failure && !isInGrace(context, failure)) return { kind: "failed", failure };
  return rendered ? ready(context, rendered) : { kind: "pending" };
}

/** The manifests that an operation deploys. They are the latest ones wherever that is the same thing. */
export function operationDesired(context: Admitted, operation: OperationState): Again | Sourced {
  const { app, requests } = context;
  const target = operationTarget(app, operation);
  const manifests = operation.operation.sync?.manifests;
  if (manifests?.length) return localDesired(context, target, manifests);
  // A heal was decided on these very manifests.
  if (isDeployedHeal(operation.operation)) return pinnedDesired(context, target, NEVER, "deployed");
  const lookupMs = requests.operationSeenMs ?? NEVER;
  const followsSpec =
    !target.revisions.some(Boolean) && isSameRecord(target.sources, readPinned(app.spec).sources);
  if (!followsSpec) return pinnedDesired(context, target, lookupMs);
  return renderLatest(context, { lookupMs }) ?? settledIn(context, "latest");
}

/** The manifests of given revisions, looked up after `lookupMs` where they are not the latest ones. */
export function pinnedDesired(
  context: Admitted,
  target: Pinned,
  lookupMs: number,
  slot: SlotName = "pinned",
): Again | Sourced {
  const { renders, nowMs } = context;
  const { rendered, failure } = renders.latest;
  // A failure keeps the last manifests, and its cause may be that their signer is no longer trusted.
  const isInDoubt = failure && !failure.transient && demandsSignatures(context.rules, target.sources);
  if (rendered && !isInDoubt && isSamePinned(rendered.pinned, target)) return ready(context, rendered);
  const { settled, endedMs } = renders[slot];
  const isRetryDue = settled && nowMs >= endedMs + retryIntervalMs(renders[slot], nowMs);
  return (
    render(context, slot, target, { lookupMs: isRetryDue ? nowMs : lookupMs }) ?? settledIn(context, slot)
  );
}

function render(context: Admitted, slot: SlotName, target: Pinned, urgency: Urgency): Again | undefined {
  const order = renderOrder(context, slot, target, urgency);
  return covers(context.renders[slot], order) ? undefined : ask(context, { kind: "render", order });
}

function settledIn(context: Admitted, slot: SlotName): Sourced {
  const { settled, failure, rendered } = context.renders[slot];
  if (settled && failure) return { kind: "failed", failure };
  return settled && rendered ? ready(context, rendered) : { kind: "pending" };
}

function ready({ app, instance, apis, settings, isExcluded }: Admitted, rendered: Rendered): Sourced {
  const namespace = app.spec.destination.namespace ?? "";
  const placement = { instance, namespace, catalog: apis.catalog, settings, isExcluded };
  return { kind: "ready", desired: place(rendered, placement) };
}

/** Every round of a reconcile must get the same manifests, since the answers to its diffs are keyed by them. */
const localRenders = new WeakMap<readonly string[], Pick<Loaded, "digest" | "manifests">>();

/** `argocd app sync --local` sends its own manifests, which stand in for Git until the next operation. */
function localDesired(context: Admitted, target: Pinned, texts: readonly string[]): Sourced {
  try {
    // An operation can name other sources than the app's.
    const sources = [...specTarget(context.app).sources, ...target.sources];
    if (demandsSignatures(context.rules, sources)) throw new Error("the project requires signed commits");
    const loaded = localRenders.get(texts) ?? {
      digest: createHash("sha256").update(texts.join("\n")).digest("hex"),
      manifests: toManifests(
        texts.map((text): KubeObject => JSON.parse(text)),
        (object) => new PlainBody(JSON.stringify(object)),
      ),
    };
    localRenders.set(texts, loaded);
    const unpinned = target.sources.map(() => ({ revision: "" }));
    return ready(context, toRendered(target, { ...loaded, sources: unpinned }));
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

/** Whether a good status is kept during a short outage of the source. A requested refresh ends the grace. */
function isInGrace({ app, requests, renders, nowMs }: Admitted, failure: RenderFailure): boolean {
  const sync = app.status?.sync;
  return (
    failure.transient &&
    !(requests.refreshSeenMs !== undefined && renders.latest.settled) &&
    sync?.comparedTo !== undefined &&
    sync.status !== "Unknown" &&
    isSameRecord(readPinned(sync.comparedTo).sources, readPinned(app.spec).sources) &&
    nowMs - failure.sinceMs < OUTAGE_GRACE_MS
  );
}
