import {
  type ApiRollout,
  type ApplicationSet,
  type RolloutRecord,
  type RolloutRequest,
  readRolloutRequest,
  rolloutRecordOf,
} from "@flotilla/proto";

/** The request on a set that the leader has not answered yet. */
export function pendingRequest(set: ApplicationSet, record: RolloutRecord): RolloutRequest | undefined {
  const request = readRolloutRequest(set.metadata.annotations);
  return request === "unreadable" || request?.token === record.answer?.request ? undefined : request;
}

/** The gate that the rollout stands at, or comes to when the present soak ends. */
function promotableStep({ steps, step = 0, aborted }: RolloutRecord): number | undefined {
  const state = aborted ? undefined : steps[step - 1]?.state;
  if (state === "Gated") return step;
  return state === "Soaking" && steps[step]?.gated && !steps[step].promoted ? step + 1 : undefined;
}

/** A set's rollout. Undefined without a RollingSync, and until a coordinator of this release has looked at it. */
export function rolloutOfSet(set: ApplicationSet): ApiRollout | undefined {
  const record = set.spec.strategy?.type === "RollingSync" ? rolloutRecordOf(set) : undefined;
  if (!record) return undefined;
  const { version: _version, answer: _answer, selectors: _selectors, generation, ...shown } = record;
  return {
    ...shown,
    isCurrent: generation === set.metadata.generation && !pendingRequest(set, record),
    promotable: promotableStep(record),
    problem: set.status?.conditions?.find(({ type, status }) => type === "ErrorOccurred" && status === "True")
      ?.message,
  };
}

export function hasSteps({ spec: { strategy } }: ApplicationSet): boolean {
  return strategy?.type === "RollingSync" && Boolean(strategy.rollingSync?.steps?.length);
}

/** Why `rolloutOfSet` gives nothing. */
export function describeNoRollout(set: ApplicationSet): string {
  const { name } = set.metadata;
  return hasSteps(set)
    ? `no rollout of ${name} is on record: the set has an error, progressive syncs are off, or no coordinator of this release has led it`
    : `${name} has no RollingSync with steps`;
}

/**
 * Whether the set's rollout deploys `wanted`, in `inStep` or else anywhere. That is a commit or its first seven or
 * more digits, a chart's version or a digest.
 */
export function rollsOut({ status }: ApplicationSet, wanted: string, inStep?: number): boolean {
  const isCommit = /^[0-9a-f]{7,64}$/i.test(wanted);
  return (status?.applicationStatus ?? []).some(
    ({ step, targetRevisions }) =>
      (inStep === undefined || Number(step) === inStep) &&
      targetRevisions.some((one) => one === wanted || (isCommit && one.startsWith(wanted.toLowerCase()))),
  );
}
