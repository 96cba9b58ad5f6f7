import { ROLLOUT_REQUEST_ANNOTATION, type RolloutRecord, type RolloutRequest } from "@flotilla/proto";

/** The pause that the coordinator itself makes where it cannot tell what a person wanted. */
export function pauseInDoubt(reason: string, wallMs: number): RolloutRecord["paused"] {
  return { by: "the coordinator", at: new Date(wallMs).toISOString(), reason };
}

function serve(record: RolloutRecord, request: RolloutRequest): RolloutRecord | string {
  const { action, by, at, reason, token } = request;
  // A pause holds for later commits too, so one that arrives meanwhile is no reason to drop it.
  if (action === "pause") return { ...record, paused: { by, at, reason } };
  if (request.rollout !== record.id) return `rollout ${request.rollout} has been replaced by ${record.id}`;
  if (action === "resume") return { ...record, paused: undefined };
  if (action === "abort")
    return { ...record, aborted: { by, at, rollback: request.rollback ? token : record.aborted?.rollback } };
  const index = (request.step ?? 0) - 1;
  const step = record.steps[index];
  if (!step?.gated) return `step ${request.step} has no gate`;
  return { ...record, steps: record.steps.with(index, { ...step, promoted: step.promoted ?? { by, at } }) };
}

/** The record with a person's request served or refused. A request that it has answered already changes nothing. */
export function answerRequest(
  record: RolloutRecord,
  request: RolloutRequest | "unreadable" | undefined,
  wallMs: number,
): RolloutRecord {
  if (request === undefined) return record;
  if (request === "unreadable") {
    // The unreadable request may have been an abort, so the rollout is paused.
    const reason = `the annotation ${ROLLOUT_REQUEST_ANNOTATION} could not be read`;
    return { ...record, paused: record.paused ?? pauseInDoubt(reason, wallMs) };
  }
  if (request.token === record.answer?.request) return record;
  const current = { ...record, paused: request.paused ?? record.paused };
  const served = serve(current, request);
  return typeof served === "string"
    ? { ...current, answer: { request: request.token, refusal: served } }
    : { ...served, answer: { request: request.token } };
}
