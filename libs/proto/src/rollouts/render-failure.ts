import { some } from "../helpers/some.ts";
import { RENDER_FAILURE } from "./names.ts";
import type { RolloutRecord } from "./record.ts";

/**
 * Names the apps of a complete rollout whose manifests have stopped rendering, if they exceed a step's budget.
 * A commit that no app can render starts no rollout, so the record is then still that of the commit before.
 */
export function renderFailureOf({
  state,
  failures,
  steps,
}: Pick<RolloutRecord, "state" | "failures" | "steps">): string | undefined {
  const names = failures.flatMap(({ name, step, reason }) => {
    const { failed = 0, budget = 0 } = steps[step - 1] ?? {};
    return reason === RENDER_FAILURE && failed > budget ? [name] : [];
  });
  return state === "Complete" && names.length > 0
    ? `the manifests of ${some(names)} cannot be loaded`
    : undefined;
}
