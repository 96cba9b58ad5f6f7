import type { ConditionType, Finding } from "@flotilla/engine";
import { BLOCKER_CONDITIONS, type Cluster, type CoreBlockerCode, LIVE_STATE_FAILURE } from "@flotilla/proto";

export type BlockerCode = CoreBlockerCode;

/** A reason why an app waits. Conditions, the operation's message and `flotilla why` all print this value. */
export interface Blocker {
  readonly code: BlockerCode;
  readonly message: string;
  /** What a person can do about it. */
  readonly hint?: string;
  /** Where the Application shows it. `flotilla why` asks the shard for the others. */
  readonly shownAs?: ConditionType | "operation";
}

export function conditionsOf(blockers: readonly Blocker[]): Finding[] {
  return blockers.flatMap(({ shownAs, message }) =>
    shownAs === undefined || shownAs === "operation" ? [] : [{ type: shownAs, message }],
  );
}

/** A blocker that is no error. It has a warning of its own, by which lists can name it without asking the shard. */
export function warning(code: keyof typeof BLOCKER_CONDITIONS, message: string): Blocker {
  return { code, message, shownAs: BLOCKER_CONDITIONS[code] };
}

export function liveStateFailure({ name }: Cluster, reason: string | undefined): string {
  return `${LIVE_STATE_FAILURE}: cluster ${name}: ${reason}`;
}
