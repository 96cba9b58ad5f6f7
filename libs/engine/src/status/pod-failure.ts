import type { KubeObject, NodeDetails } from "@flotilla/proto";
import { countOf, findCondition, recordOf, recordsOf, textOf } from "../health/check.ts";

type Fields = Readonly<Record<string, unknown>>;

const PULL_FAILURES = ["ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName"];
const START_FAILURE = /^Err|Error$/;

/** How the failure of a Pod that no node takes begins. That is normal for a while, as nodes are added. */
export const UNSCHEDULABLE = "no node can take it";

/**
 * Why a Pod that should be running is not. The words stay the same while the kubelet goes round its states
 * and lengthens its back-off, so that they can stand in a condition. A Pod that has ended has no failure.
 */
export function podFailure(pod: KubeObject): Pick<NodeDetails, "failure"> | undefined {
  const status = recordOf(pod.status);
  if (pod.metadata.deletionTimestamp || status.phase === "Succeeded" || status.phase === "Failed")
    return undefined;
  const restarts = recordOf(pod.spec).restartPolicy !== "Never";
  const [failure = schedulingFailure(status)] = [
    ...recordsOf(status.initContainerStatuses).flatMap((one) =>
      containerFailure("init container", one, restarts),
    ),
    ...recordsOf(status.containerStatuses).flatMap((one) => containerFailure("container", one, restarts)),
  ];
  return failure === undefined ? undefined : { failure };
}

function schedulingFailure(status: Fields): string | undefined {
  const condition = findCondition(status, "PodScheduled", "False");
  return condition?.reason === "Unschedulable" ? `${UNSCHEDULABLE}: ${textOf(condition.message)}` : undefined;
}

function containerFailure(role: string, container: Fields, restarts: boolean): string[] {
  const subject = `${role} ${container.name}`;
  const { waiting, terminated } = recordOf(container.state);
  const reason = textOf(recordOf(waiting).reason);
  if (PULL_FAILURES.includes(reason)) {
    const shown = reason === "ErrImagePull" ? "ImagePullBackOff" : reason;
    return [`${subject} cannot pull its image ${container.image} (${shown})`];
  }
  if (START_FAILURE.test(reason))
    return [`${subject} cannot start (${reason}): ${textOf(recordOf(waiting).message)}`];
  const last = recordOf(terminated ?? recordOf(container.lastState).terminated);
  // One restart is no loop, and a container that is starting again after it is not failing.
  const isLooping =
    reason === "CrashLoopBackOff" ||
    (restarts && !container.ready && countOf(container.restartCount) > 1 && countOf(last.exitCode) !== 0);
  const isOutOfMemory = last.reason === "OOMKilled";
  if (!isLooping && !(terminated && isOutOfMemory)) return [];
  if (isOutOfMemory) return [`${subject} runs out of memory (OOMKilled)`];
  const exit = last.exitCode === undefined ? "" : `, with exit code ${last.exitCode}`;
  return [`${subject} keeps crashing (CrashLoopBackOff)${exit}`];
}
