import { describeNoRollout, refuseIfMistaken, requestOfRollout, rolloutOfSet } from "@flotilla/control";
import {
  type ApiRollout,
  type ApplicationSet,
  type RolloutAction,
  type RolloutRequest,
  readRolloutRequest,
  rolloutRecordOf,
} from "@flotilla/proto";
import { getSet } from "../appset/stored.ts";
import { withHub } from "../hub/connect.ts";
import { whoAmI } from "../hub/identity.ts";
import { note, present } from "../output/print.ts";
import { count, shortRevisions } from "../output/text.ts";
import { confirm } from "../program/confirm.ts";
import { deadline } from "../program/deadline.ts";
import { unavailable } from "../program/errors.ts";
import type { HubOptions, OutputOptions, TimeoutOptions } from "../program/options.ts";
import { type Finding, follow } from "./follow.ts";
import { describeRollout, progressPrinter } from "./text.ts";

interface SteerOptions extends HubOptions, OutputOptions, TimeoutOptions {
  readonly id?: string;
  readonly revision?: string;
  readonly reason?: string;
  readonly step?: number;
  readonly rollback?: boolean;
  readonly yes?: boolean;
}

const UNANSWERED =
  "the request is stored, but no coordinator has answered it, and one of release 0.1.0 never will";

function answerTo(request: RolloutRequest, set: ApplicationSet): Finding<ApiRollout> {
  const [rollout, answer] = [rolloutOfSet(set), rolloutRecordOf(set)?.answer];
  if (rollout && answer?.request === request.token) {
    if (answer.refusal) throw new Error(`nothing was changed: ${answer.refusal}`);
    return { result: rollout };
  }
  const stored = readRolloutRequest(set.metadata.annotations);
  if (stored === "unreadable" || stored?.token !== request.token)
    throw new Error(
      "the request was replaced or removed before its answer was seen: check the rollout's status",
    );
  return {
    waitsFor: rollout?.problem ? `the request is stored, and waits because ${rollout.problem}` : UNANSWERED,
  };
}

function endOfRollback(
  id: string,
  onProgress: (rollout: ApiRollout) => void,
): (set: ApplicationSet) => Finding<ApiRollout> {
  return (set) => {
    const rollout = rolloutOfSet(set);
    if (rollout?.id !== id) throw new Error("a new rollout has begun, so no more apps are rolled back");
    onProgress(rollout);
    return rollout.state === "RollingBack" ? { waitsFor: rollout.message } : { result: rollout };
  };
}

/** Stores a request on the set, and waits until the leading coordinator has acted on it. */
export function steer(action: RolloutAction, given: string, options: SteerOptions): Promise<void> {
  const { revision, reason, step, rollback, output } = options;
  return withHub(options, async (hub) => {
    const set = await getSet(hub, given);
    const seen = rolloutOfSet(set);
    if (!seen) throw unavailable(describeNoRollout(set));
    const meant = { rollback, revision, isIdTyped: options.id !== undefined };
    // The request checks this too, but nobody should be asked to confirm what will be refused.
    refuseIfMistaken(set, seen, meant);
    // A pipeline has nobody to ask, and must be able to stop a rollout.
    if (action === "abort" && process.stdin.isTTY && options.id === undefined) {
      for (const line of describeRollout(seen, given)) note(line);
      await confirm(
        `Abort the rollout of ${shortRevisions(seen.revisions)}${rollback ? ", and roll its apps back" : ""}?`,
        options,
      );
    }
    const signal = deadline(options.timeout);
    const wish = { action, id: options.id ?? seen.id, by: await whoAmI(hub, signal), reason, step, ...meant };
    const request = await requestOfRollout(hub.kube, set, wish, signal);
    const answered = await follow(hub, set, (latest) => answerTo(request, latest), signal);
    const rollout = request.rollback
      ? await follow(hub, set, endOfRollback(answered.id, progressPrinter(output)), signal)
      : answered;
    await present(output, rollout, () => describeRollout(rollout, given));
    const failed = request.rollback ? (rollout.rollback?.failed.count ?? 0) : 0;
    if (failed > 0)
      throw new Error(
        `the rollback of ${count(failed, "app")} failed, or the history no longer has what to return to`,
      );
  });
}
