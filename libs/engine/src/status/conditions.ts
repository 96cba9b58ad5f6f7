import {
  type ApplicationCondition,
  type BlockerCondition,
  CONDITIONS_PER_TYPE,
  kubeTime,
} from "@flotilla/proto";

export type ConditionType =
  | "InvalidSpecError"
  | "ComparisonError"
  | "SyncError"
  | "DeletionError"
  | "UnknownError"
  | "SharedResourceWarning"
  | "RepeatedResourceWarning"
  | "ExcludedResourceWarning"
  | "OrphanedResourceWarning"
  | "ResourceKeptWarning"
  | "SyncWindowWarning"
  | BlockerCondition
  | "StaleCacheWarning";

export interface Finding {
  readonly type: ConditionType;
  readonly message: string;
}

const MESSAGE_LIMIT = 4000;

/** The conditions that `findings` amount to. Each keeps its time for as long as it keeps its message. */
export function nextConditions(
  previous: readonly ApplicationCondition[] | undefined,
  findings: readonly Finding[],
  nowMs: number,
): ApplicationCondition[] | undefined {
  if (findings.length === 0) return undefined;
  const messages = new Map<string, Set<string>>();
  for (const { type, message } of findings) {
    const ofType = messages.get(type) ?? new Set();
    if (ofType.size < CONDITIONS_PER_TYPE) ofType.add(message.slice(0, MESSAGE_LIMIT));
    messages.set(type, ofType);
  }
  return [...messages.keys()].sort().flatMap((type) =>
    [...(messages.get(type) ?? [])].sort().map((message) => {
      const same = previous?.find((condition) => condition.type === type && condition.message === message);
      return same ?? { type, message, lastTransitionTime: kubeTime(nowMs) };
    }),
  );
}
