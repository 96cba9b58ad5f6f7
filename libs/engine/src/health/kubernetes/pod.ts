import type { KubeObject } from "@flotilla/proto";
import {
  countOf,
  degraded,
  findCondition,
  health,
  progressing,
  type ResourceHealth,
  recordOf,
  recordsOf,
  textOf,
} from "../check.ts";

type Fields = Readonly<Record<string, unknown>>;

const FAILING_REASON = /^Err|Error$|BackOff$/;

export function podHealth(object: KubeObject): ResourceHealth {
  const status = recordOf(object.status);
  const message = textOf(status.message);
  const containers = recordsOf(status.containerStatuses);
  // A pod that runs to completion, as a hook does, may still get past a failed pull.
  const restarts = (recordOf(object.spec).restartPolicy ?? "Always") === "Always";
  const failures = restarts ? containers.flatMap(waitingFailure) : [];
  if (failures.length > 0) return degraded(failures.join(", "));
  switch (status.phase ?? "Pending") {
    case "Pending":
      return progressing(message);
    case "Succeeded":
      return health("Healthy", message);
    case "Failed":
      return degraded(
        message || [...recordsOf(status.initContainerStatuses), ...containers].flatMap(exitFailure)[0],
      );
    case "Running": {
      if (!restarts) return progressing(message);
      if (findCondition(status, "Ready", "True")) return health("Healthy", message);
      const crashed = containers.some(({ lastState }) => recordOf(lastState).terminated);
      return crashed
        ? degraded(message || "A container has restarted and is not ready")
        : progressing(message);
    }
    default:
      return health("Unknown", message);
  }
}

function waitingFailure({ state }: Fields): string[] {
  const { reason, message } = recordOf(recordOf(state).waiting);
  return FAILING_REASON.test(textOf(reason)) ? [textOf(message) || textOf(reason)] : [];
}

function exitFailure({ name, state }: Fields): string[] {
  const { exitCode, message, reason } = recordOf(recordOf(state).terminated);
  if (reason === "OOMKilled") return [`Container ${name} ran out of memory (OOMKilled)`];
  return countOf(exitCode) === 0 ? [] : [textOf(message) || `Container ${name} exited with code ${exitCode}`];
}
