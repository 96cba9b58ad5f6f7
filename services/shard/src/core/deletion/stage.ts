import { type Blocker, warning } from "../blocker.ts";
import type { Change } from "../draft.ts";
import type { Write } from "../effects.ts";

export const RETRY_MS = 5_000;

/** What one stage of an app's deletion calls for. */
export type StageStep =
  | { readonly kind: "done" | "wait"; readonly change?: Change }
  | { readonly kind: "write"; readonly writes: readonly Write[]; readonly change?: Change };

export function blocked(code: Blocker["code"], message: string, change?: Change): StageStep {
  return { kind: "wait", change: { ...change, blockers: [{ code, message, shownAs: "DeletionError" }] } };
}

/** Waits for something that is under way, which is no error. */
export function waiting(code: Blocker["code"], message: string, change?: Change): StageStep {
  const blocker = code === "deletion" ? warning(code, message) : { code, message };
  return { kind: "wait", change: { ...change, blockers: [blocker] } };
}
