import {
  type ApiAccepted,
  type ApiAppSetAnswer,
  type ApiRollout,
  apiAppSetPath,
  formatDuration,
  type RolloutAction,
  type RolloutState,
  type RolloutStep,
  renderFailureOf,
  shortRevision,
} from "@flotilla/proto";
import type { ReactElement } from "react";
import { post } from "../api/client.ts";
import { Action } from "../ui/action.tsx";
import { Badge, type Tone } from "../ui/badge.tsx";
import { ago, count, formatNumber } from "../ui/format.ts";

export const ROLLOUT_TONES: Readonly<Record<RolloutState | RolloutStep["state"], Tone>> = {
  Waiting: "plain",
  Progressing: "busy",
  Soaking: "busy",
  RollingBack: "busy",
  Gated: "warn",
  Paused: "warn",
  Halted: "bad",
  Aborted: "bad",
  Done: "good",
  Complete: "good",
};

type RolloutProps = { readonly set: ApiAppSetAnswer; readonly rollout: ApiRollout; onAnswer(): void };

export function Rollout(props: RolloutProps): ReactElement {
  const { id, state, message, revisions, startedAt, paused, steps, failures, rollback, isCurrent } =
    props.rollout;
  const unlisted = steps.reduce((sum, { failed }) => sum + failed, 0) - failures.length;
  return (
    <section className="card flush rollout" aria-label="Rollout">
      <header>
        <h2>Rollout</h2>
        <Badge word={state} tone={ROLLOUT_TONES[state]} />
        <span className="grow muted">
          <code>{revisions.map(shortRevision).join(", ")}</code> started {ago(startedAt)}
        </span>
        {/* If a newer rollout begins while a question is being read, the key closes it. */}
        <Actions key={id} {...props} />
      </header>
      <p>
        {message}
        {!isCurrent && <span className="muted"> (the latest change waits for the leading coordinator)</span>}
      </p>
      {paused && state !== "Paused" && (
        <p>
          The next rollout will not start: {paused.by} paused the set {ago(paused.at)}. {paused.reason}
        </p>
      )}
      <ol className="steps" aria-label="Steps">
        {steps
          .map((step, index) => ({ step, number: index + 1 }))
          .map(({ step, number }) => (
            <Step key={number} number={number} step={step} />
          ))}
      </ol>
      {failures.length > 0 && (
        <ul className="conditions" aria-label="Failures">
          {failures.map(({ name, step, reason }) => (
            <li key={name}>
              <b>{name}</b> {reason} <span className="muted">(step {step})</span>
            </li>
          ))}
          {unlisted > 0 && <li className="muted">and {formatNumber(unlisted)} more</li>}
        </ul>
      )}
      {rollback && rollback.leftAlone.count > 0 && (
        <p>Left alone, with no earlier deployment: {rollback.leftAlone.names.join(", ")}</p>
      )}
    </section>
  );
}

function Step({ number, step }: { readonly number: number; readonly step: RolloutStep }): ReactElement {
  const { state, apps, healthy, failed, budget, gated, promoted, soakingSince, soakEndsAt } = step;
  return (
    <li className={ROLLOUT_TONES[state]}>
      <div className="line">
        <b className="grow">Step {number}</b>
        <Badge word={state} tone={ROLLOUT_TONES[state]} />
      </div>
      <progress aria-label={`Healthy apps of step ${number}`} value={healthy} max={apps || 1} />
      <div>
        {formatNumber(healthy)} of {count(apps, "app")} healthy
      </div>
      {failed + budget > 0 && (
        <div>
          {formatNumber(failed)} failed, and {formatNumber(budget)} may
        </div>
      )}
      {gated && <div>{promoted ? `Promoted by ${promoted.by}` : "Needs promotion"}</div>}
      {soakingSince && soakEndsAt && <Soak fromMs={Date.parse(soakingSince)} toMs={Date.parse(soakEndsAt)} />}
    </li>
  );
}

/** It moves with each poll of the page. */
function Soak({ fromMs, toMs }: { readonly fromMs: number; readonly toMs: number }): ReactElement {
  const leftMs = Math.min(toMs - fromMs, Math.max(0, Math.ceil((toMs - Date.now()) / 1000) * 1000));
  return (
    <div>
      Soak: {formatDuration(leftMs)} of {formatDuration(toMs - fromMs)} left
    </div>
  );
}

function Actions({ set, rollout, onAnswer }: RolloutProps): ReactElement {
  const { id, state, paused, aborted, promotable, rollback, revisions } = rollout;
  const broken = renderFailureOf(rollout);
  const common = { subject: set.name, allowed: set.maySteer };
  const send = (action: RolloutAction, body?: object): Promise<ApiAccepted> =>
    post(apiAppSetPath(set, `rollout/${action}`), { id, ...body }).finally(onAnswer);
  return (
    <>
      {promotable !== undefined && (
        <Action
          {...common}
          key={promotable}
          label="Promote"
          look="primary"
          question={`Let step ${promotable} of ${set.name} start?`}
          run={() => send("promote", { step: promotable })}
        >
          <p>
            It has {count(rollout.steps[promotable - 1]?.apps ?? 0, "app")}. The promotion counts for this
            revision only, and does not shorten a soak.
          </p>
        </Action>
      )}
      <Action {...common} label={paused ? "Resume" : "Pause"} run={() => send(paused ? "resume" : "pause")} />
      {!aborted && state !== "Complete" && (
        <Action
          {...common}
          label="Abort"
          look="danger"
          question={`Abort the rollout of ${set.name}?`}
          run={() => send("abort")}
        >
          <p>
            Its running syncs are terminated, and no more start until a new commit. Updated apps stay as they
            are.
          </p>
        </Action>
      )}
      {(!rollback || rollback.failed.count > 0) && (
        <Action
          {...common}
          // The key closes a question that was opened before the warning appeared.
          key={broken ? "warned" : "plain"}
          label="Roll back"
          look="danger"
          question={
            broken
              ? `Undo the complete rollout of ${revisions.map(shortRevision).join(", ")}?`
              : `Abort the rollout of ${set.name}, and roll it back?`
          }
          run={() => send("abort", { rollback: true, revision: broken && revisions[0] })}
        >
          {broken && (
            <p>
              <b>This undoes the last commit that rendered.</b> At present {broken}. A commit that does not
              render is deployed nowhere, so it needs no rollback.
            </p>
          )}
          <p>Every app that it has updated returns to what it had, and stays there until a new commit.</p>
        </Action>
      )}
    </>
  );
}
