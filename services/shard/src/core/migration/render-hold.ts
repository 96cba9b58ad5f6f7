import type { Pinned } from "@flotilla/engine";
import {
  describeHeldRender,
  type HeldRender,
  heldRenderOf,
  RENDER_APPROVED_ANNOTATION,
  RENDER_BASELINE_ANNOTATION,
  RENDERER_ANNOTATION,
  shortRevision,
} from "@flotilla/proto";
import type { Admitted } from "../admission.ts";
import { type Blocker, warning } from "../blocker.ts";
import { type Again, isAgain } from "../decision.ts";
import { type Change, wakeIn } from "../draft.ts";
import type { Effect } from "../effects.ts";
import { pinnedDesired, renderLatest } from "../sources/desired.ts";
import type { Desired } from "../sources/placed.ts";
import { NEVER } from "../sources/render-state.ts";
import type { Rendered } from "../sources/rendered.ts";
import { baselineNote, baselineOf } from "./baseline.ts";
import { causeOf, type Difference, describeDifferences, sharedPart } from "./differences.ts";
import { isVouchedFor, rendererNote } from "./renderer-note.ts";
import { shortDigest } from "./short-digest.ts";
import { type Suspects, suspectsIn } from "./suspects.ts";

/** Whether automation may apply what the present renderer gives. It may unless there is a `blocker`. */
export interface RenderReview {
  readonly change?: Change;
  readonly blocker?: Blocker;
  /** The answer is moments away. Until then, the status that the last renderer left should stay as evidence. */
  readonly isImminent?: boolean;
}

type Finding =
  | Exclude<Suspects, { kind: "known" }>
  | { readonly kind: "known"; readonly differences: readonly Difference[]; readonly unrenderable?: string };

const RETRY_MS = 2_000;

/**
 * Holds automation for an app that was Synced under another renderer, if this one gives other manifests for
 * the same revision and spec. A person's approval ends the hold, and so does the end of the difference.
 */
export function reviewRender(context: Admitted, desired: Desired | undefined): Again | RenderReview {
  const { app, policy, requests, renders } = context;
  if (!policy.renderHold) return { change: { annotations: { [RENDER_BASELINE_ANNOTATION]: undefined } } };
  // Manifests that an operation brought along come from no renderer.
  if (!desired?.rendered.types.some(Boolean) || app.metadata.deletionTimestamp) return {};
  const { rendered } = desired;
  const annotations = {
    [RENDERER_ANNOTATION]: rendererNote(rendered),
    [RENDER_BASELINE_ANNOTATION]: undefined,
    [RENDER_APPROVED_ANNOTATION]: undefined,
  };
  const afterSave: Effect[] = renders.baseline.inputs ? [{ kind: "dropRender", slot: "baseline" }] : [];
  const trusted = {
    change: { annotations, afterSave, memory: { repeatedRender: undefined, shadow: undefined } },
  };
  const baseline = isVouchedFor(context, rendered) ? undefined : baselineOf(context, rendered.pinned);
  if (!baseline) return trusted;

  const finding = findDifferences(context, desired, baseline);
  if (isAgain(finding)) return finding;
  const inDoubt = { annotations: { [RENDER_BASELINE_ANNOTATION]: baselineNote(app, baseline) } };
  if (finding.kind !== "known") return undecided(context, finding, inDoubt);
  const { differences, unrenderable } = finding;
  if (differences.length === 0) return trusted;
  const id = shortDigest([
    rendered.renderer,
    differences.map(({ resource, change, paths }) => [resource.key, change, paths]),
  ]);
  if (requests.approvedRender === id) return trusted;

  const repeat = repeatRender(context, rendered);
  if (isAgain(repeat)) return repeat;
  if (!repeat) return undecided(context, { kind: "loading" }, inDoubt);
  const why = unrenderable
    ? `which cannot be rendered now (${unrenderable})`
    : repeat.isRandom
      ? "and makes random values, which only ignoreDifferences can keep"
      : "and now renders differently, unless it was edited by hand meanwhile";
  const at = baseline.revisions.map(shortRevision).join(", ");
  const message = `the app was Synced under another renderer at ${at}, ${why}: a sync would ${describeDifferences(differences)}`;
  return { change: inDoubt, blocker: holdBlocker(context, { id, cause: causeOf(differences), message }) };
}

function holdBlocker({ instance }: Admitted, held: HeldRender): Blocker {
  return {
    code: "render-hold",
    message: describeHeldRender(held, instance.replace("_", "/")),
    shownAs: "SyncError",
  };
}

/** What a sync would do for no other reason than the renderer: it shows at the baseline, and at `desired` too. */
function findDifferences(context: Admitted, desired: Desired, baseline: Pinned): Again | Finding {
  const now = suspectsIn(context, desired);
  if (isAgain(now) || now.kind !== "known" || now.differences.length === 0) return now;
  const sourced = pinnedDesired(context, baseline, NEVER, "baseline");
  if (isAgain(sourced)) return sourced;
  if (sourced.kind === "pending") return { kind: "loading" };
  if (sourced.kind === "failed") {
    const { transient, message } = sourced.failure;
    return transient ? { kind: "unknown", reason: message } : { ...now, unrenderable: message };
  }
  const { rendered } = sourced.desired;
  if (rendered.renderer !== desired.rendered.renderer)
    return { kind: "unknown", reason: "repo-servers of two versions have answered" };
  if (isVouchedFor(context, rendered)) return { kind: "known", differences: [] };
  const then = sourced.desired === desired ? now : suspectsIn(context, sourced.desired);
  if (isAgain(then) || then.kind !== "known") return then;
  const byKey = new Map(now.differences.map((one) => [one.resource.key, one]));
  const differences = then.differences.flatMap((one) => {
    const other = byKey.get(one.resource.key);
    return (other && sharedPart(one, other)) ?? [];
  });
  return { kind: "known", differences };
}

function undecided(
  context: Admitted,
  finding: Exclude<Finding, { kind: "known" }>,
  inDoubt: Change,
): RenderReview {
  const message = "checking that the app renders as it did under the last renderer";
  if (finding.kind === "loading")
    return { change: inDoubt, blocker: { code: "unconfirmed", message }, isImminent: true };
  const { app, renders, nowMs } = context;
  const { latest, baseline } = renders;
  // Where annotations are removed, the condition is the only record of a hold.
  const held = heldRenderOf(app);
  const isMixed = baseline.rendered && baseline.rendered.renderer !== latest.rendered?.renderer;
  const isDue = isMixed && nowMs - baseline.endedMs >= RETRY_MS;
  const afterSave = isDue
    ? (["latest", "baseline"] as const).map((slot): Effect => ({ kind: "expireRender", slot }))
    : [];
  return {
    change: { ...inDoubt, afterSave, ...wakeIn(RETRY_MS) },
    blocker: held ? holdBlocker(context, held) : warning("unconfirmed", `${message}: ${finding.reason}`),
  };
}

/** Renders the same input a second time, past the cache. Undefined while that render runs. */
function repeatRender(
  context: Admitted,
  rendered: Rendered,
): Again | { readonly isRandom: boolean } | undefined {
  const { memory, renders, nowMs } = context;
  const first = memory.repeatedRender;
  if (first?.isRandom !== undefined) return { isRandom: first.isRandom };
  const inputs = shortDigest([rendered.renderer, rendered.pinned]);
  const again = !first && rendered === renders.latest.rendered && renderLatest(context, { hardMs: nowMs });
  if (again) return { ...again, memory: { ...memory, repeatedRender: { inputs, digest: rendered.digest } } };
  if (!first) return { isRandom: false };
  if (!renders.latest.settled) return undefined;
  const isRandom = first.inputs === inputs && first.digest !== rendered.digest;
  return { next: "again", effects: [], memory: { ...memory, repeatedRender: { ...first, isRandom } } };
}
