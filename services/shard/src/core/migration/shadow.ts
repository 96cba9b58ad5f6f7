import { isSameRecord, readPinned } from "@flotilla/engine";
import { type Application, AWAITS_ARGO, isOperating, revisionsOf, type ShadowVerdict } from "@flotilla/proto";
import { type Admitted, admit, admitted } from "../admission.ts";
import { type Again, ask, type Decision, type Done, isAgain } from "../decision.ts";
import { amend, type Change, draftOf, type Wake } from "../draft.ts";
import { refreshOf } from "../memory.ts";
import { shadowedShortage } from "../shortage.ts";
import type { AppSnapshot } from "../snapshot.ts";
import { latestDesired, renderLatest } from "../sources/desired.ts";
import { nextPoll } from "../sources/polling.ts";
import { assess } from "../status/assess.ts";
import { automate } from "../sync/automation.ts";
import {
  ARGO_SLOWEST_MS,
  type Disagreement,
  onObjects,
  onRevision,
  onStatus,
  plainly,
} from "./disagreement.ts";
import { renderDigest } from "./renderer-note.ts";
import type { ShadowMemory } from "./shadow-memory.ts";
import { shortDigest } from "./short-digest.ts";

/** No disagreement counts before it has lasted this long. */
const LEAST_MS = 5_000;
/** How long one must last that no change of the live state explains, if Argo CD does not compare again meanwhile. */
const UNANSWERED_MS = 15_000;
const UNREADABLE_RETRY_MS = 10_000;
const MAX_REASON_LENGTH = 500;

/** `change` holds what the rules want remembered, and when they want to run again. */
type Finding = { readonly change?: Change; readonly rendered?: string } & (
  | { readonly kind: "same" }
  | { readonly kind: "pending"; readonly reason: string }
  | { readonly kind: "disagrees"; readonly disagreement: Disagreement }
);

/**
 * Decides one round for an app that is still Argo CD's. The rules of a real reconcile admit, render, compare
 * and plan. What they would write is held against Argo CD's status, and only a verdict is kept.
 */
export function decideInShadow(snapshot: AppSnapshot): Decision {
  const finding = examine(snapshot);
  return isAgain(finding) ? finding : conclude(snapshot, finding);
}

function examine(snapshot: AppSnapshot): Again | Finding {
  const { app, apis, answers, settingsProblem } = snapshot;
  if (snapshot.shortage) {
    const { reason, afterMs } = shadowedShortage(snapshot.shortage);
    return { kind: "pending", reason, change: { wakes: [{ afterMs }] } };
  }
  const project = admit(snapshot);
  if (Array.isArray(project)) return refusal(app, project.map(({ message }) => message).join("; "));
  if (settingsProblem)
    return { kind: "disagrees", disagreement: plainly(`Flotilla would stop: ${settingsProblem}`, app) };
  if (apis) return examineAdmitted(admitted(snapshot, project, apis));
  if (answers.apisFailure === undefined) return ask(snapshot, { kind: "awaitApis" });
  const reason = `Flotilla cannot read the cluster: ${answers.apisFailure}`;
  return { kind: "pending", reason, change: { wakes: [{ afterMs: UNREADABLE_RETRY_MS }] } };
}

function examineAdmitted(context: Admitted): Again | Finding {
  const { app, renders } = context;
  const sourced = latestDesired(context, app);
  if (isAgain(sourced)) return sourced;
  const lookup = catchUp(context);
  if (lookup) return lookup;
  const poll = nextPoll(context, context);
  const pending = (reason: string): Finding => ({ kind: "pending", reason, change: poll });
  const assessment = assess(context, app, sourced);
  if (isAgain(assessment)) return assessment;
  if (!assessment || sourced.kind === "pending") return pending("Flotilla is still loading the app");
  const behind = argoIsBehind(app);
  if (behind) return pending(behind);
  const { view } = assessment.comparison.live;
  if (view.state === "stale") return pending(`Flotilla's view of the cluster is stale: ${view.message}`);
  if (renders.latest.failure?.transient)
    return pending(`Flotilla cannot render the app: ${renders.latest.failure.message}`);
  const error = assessment.change.blockers?.[0]?.message;
  if (error !== undefined || sourced.kind === "failed") return { ...refusal(app, error ?? ""), change: poll };

  const { desired } = sourced;
  const rendered = renderDigest(desired.rendered);
  const found =
    onArgoError(app, assessment.change) ??
    onRevision(context, desired) ??
    onObjects(context, assessment, desired) ??
    onStatus(app, assessment);
  if (isAgain(found)) return found;
  if (found) return { kind: "disagrees", disagreement: found, rendered, change: poll };
  const automation = automate(context, amend(draftOf(app, context.memory), assessment.change), assessment);
  if (isAgain(automation)) return automation;
  const change = {
    memory: automation.change?.memory,
    wakes: [...(poll?.wakes ?? []), ...(automation.change?.wakes ?? [])],
  };
  if (!automation.start) return { kind: "same", rendered, change };
  const disagreement = plainly(
    "Flotilla would start a sync that Argo CD has not started",
    app,
    ARGO_SLOWEST_MS,
  );
  return { kind: "disagrees", disagreement, rendered, change };
}

/** Argo CD may be the one that has heard of a commit, so Git is looked up once for each revision that it reports. */
function catchUp(context: Admitted): Again | undefined {
  const { app, memory, renders, nowMs } = context;
  const theirs = revisionsOf(app.status?.sync).join();
  const ours = renders.latest.rendered?.pinned.revisions.join();
  if (!renders.latest.settled || theirs === ours || theirs === memory.shadow?.lookedUpFor) return undefined;
  const again = renderLatest(context, { lookupMs: nowMs });
  return again && { ...again, memory: { ...memory, shadow: { ...memory.shadow, lookedUpFor: theirs } } };
}

/** Why Argo CD's status may not yet describe the app as it is now. */
function argoIsBehind(app: Application): string | undefined {
  const { metadata, spec, status } = app;
  if (metadata.deletionTimestamp) return "the app is being deleted";
  if (isOperating(app)) return "a sync is under way";
  if (refreshOf(app) !== undefined) return "Argo CD has yet to answer a refresh";
  const compared = status?.sync?.comparedTo;
  if (argoError(app)) return argoOutage(app);
  const isCurrent =
    compared &&
    isSameRecord(readPinned(compared).sources, readPinned(spec).sources) &&
    (compared.destination?.namespace ?? "") === (spec.destination.namespace ?? "");
  return isCurrent ? undefined : "Argo CD has yet to compare this spec";
}

function argoError({ status }: Application): string | undefined {
  if (status?.sync?.status !== "Unknown") return undefined;
  return status.conditions?.find(({ type }) => type.endsWith("Error"))?.message;
}

/** An error that says nothing about the app: Argo CD's repo-server is away, or the cluster is being handed over. */
function argoOutage(app: Application): string | undefined {
  const error = argoError(app) ?? "";
  const isOutage = /code = (Unavailable|DeadlineExceeded|Canceled)|configured to ignore cluster/.test(error);
  return isOutage ? `${AWAITS_ARGO}: ${error}` : undefined;
}

/** The cause of an error may have passed, and Argo CD leaves it in the status until its next period. */
function onArgoError(app: Application, { status }: Change): Disagreement | undefined {
  const error = argoError(app);
  if (error === undefined) return undefined;
  return plainly(
    `Flotilla finds the app ${status?.sync?.status}, and Argo CD cannot compare it: ${error}`,
    app,
    0,
  );
}

/** For an app that Flotilla cannot compare. It would apply and prune nothing, and nor does Argo CD after an error. */
function refusal(app: Application, why: string): Finding {
  const outage = argoOutage(app);
  if (outage) return { kind: "pending", reason: outage };
  if (argoError(app) !== undefined) return { kind: "same" };
  if (!app.status?.sync) return { kind: "pending", reason: "Argo CD has yet to compare it" };
  return { kind: "disagrees", disagreement: plainly(`Flotilla would stop serving the app: ${why}`, app) };
}

function conclude(snapshot: AppSnapshot, finding: Finding): Done {
  const { memory } = snapshot;
  const { agreed, verified, lookedUpFor } = memory.shadow ?? {};
  const isSynced = snapshot.app.status?.sync?.status === "Synced";
  const done = (verdict: ShadowVerdict, rest?: ShadowMemory, wakes: readonly Wake[] = []): Done => {
    const shadow = {
      agreed,
      verified,
      lookedUpFor,
      ...rest,
      verdict: { ...verdict, reason: verdict.reason?.slice(0, MAX_REASON_LENGTH) },
    };
    const drift = verdict.verdict === "same" && isSynced ? { driftSinceWallMs: undefined } : {};
    return {
      next: "done",
      effects: [],
      memory: { ...memory, ...finding.change?.memory, ...drift, notes: undefined, shadow },
      wakes: [...(finding.change?.wakes ?? []), ...wakes],
      blockers: [],
    };
  };
  if (finding.kind === "same")
    return done(
      { verdict: "same" },
      { agreed: finding.rendered, verified: isSynced ? finding.rendered : verified },
    );
  if (finding.kind === "pending")
    return done({ verdict: "pending", reason: finding.reason }, { doubt: memory.shadow?.doubt });

  const { reason, cause, diffs, evidence } = finding.disagreement;
  const signature = shortDigest([reason, evidence, snapshot.app.status?.operationState?.startedAt]);
  const known = memory.shadow?.doubt;
  const doubt = known?.signature === signature ? known : { signature, sinceWallMs: snapshot.wallMs };
  const afterMs = confirmedInMs(snapshot, finding, doubt.sinceWallMs);
  if (afterMs <= 0) return done({ verdict: "differs", reason, cause }, { doubt, diffs });
  return done({ verdict: "pending", reason: `${AWAITS_ARGO}: ${reason}` }, { doubt, diffs }, [{ afterMs }]);
}

/**
 * How long until a disagreement counts. It is infinite where only a new comparison by Argo CD can tell. That is
 * so after both have agreed on these manifests, since then the cluster has changed, and Argo CD may not know yet.
 */
function confirmedInMs(
  { app, memory, shadow, wallMs }: AppSnapshot,
  { disagreement: { patienceMs }, rendered }: Extract<Finding, { kind: "disagrees" }>,
  sinceWallMs: number,
): number {
  const lastedMs = wallMs - sinceWallMs;
  if (Date.parse(app.status?.reconciledAt ?? "") > sinceWallMs + (patienceMs ?? 0))
    return LEAST_MS - lastedMs;
  const isLiveChange = rendered !== undefined && rendered === memory.shadow?.agreed;
  const needsArgo = patienceMs !== undefined || isLiveChange || !shadow?.isArgoAtWork;
  return needsArgo ? Number.POSITIVE_INFINITY : UNANSWERED_MS - lastedMs;
}
