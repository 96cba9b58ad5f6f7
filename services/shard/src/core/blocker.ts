import type { ConditionType, Finding, SyncWait } from "@flotilla/engine";

export type BlockerCode =
  | SyncWait["on"]
  | "write-block"
  | "skip-reconcile"
  | "render-hold"
  | "invalid-spec"
  | "comparison"
  | "source"
  | "rendering"
  | "memory"
  | "sync-window"
  | "self-heal-backoff"
  | "unconfirmed"
  | "refused"
  | "retry"
  | "turn"
  | "error";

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
