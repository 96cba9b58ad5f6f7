import type { HealthStatus, KubeObject } from "@flotilla/proto";
import {
  byPhase,
  conditionsOf,
  countOf,
  degraded,
  findCondition,
  HEALTHY,
  type HealthCheck,
  health,
  isBehind,
  NOT_OBSERVED,
  progressing,
  type ResourceHealth,
  recordOf,
  recordsOf,
  textOf,
} from "../check.ts";
import { replicaRollout } from "../kubernetes/workloads.ts";

const ROLLOUT_PHASES: Readonly<Record<string, HealthStatus>> = {
  Degraded: "Degraded",
  Healthy: "Healthy",
  Paused: "Suspended",
};

/** Rollouts report generations as text. Before 0.10 the text was a hash, which is never a smaller number. */
function isRolloutBehind(object: KubeObject): boolean {
  const { observedGeneration, workloadObservedGeneration } = recordOf(object.status);
  if (/^\d+$/.test(String(observedGeneration)) && isBehind(object, Number(observedGeneration))) return true;
  const workloadGeneration = object.metadata.annotations?.["rollout.argoproj.io/workload-generation"];
  if (!recordOf(object.spec).workloadRef || workloadGeneration === undefined) return false;
  return String(workloadGeneration) !== String(workloadObservedGeneration);
}

function rolloutHealth(object: KubeObject): ResourceHealth {
  const status = recordOf(object.status);
  if (status.observedGeneration === undefined || isRolloutBehind(object)) return NOT_OBSERVED;
  return status.phase ? byPhase(ROLLOUT_PHASES)(object) : phaselessRolloutHealth(object);
}

/** Controllers before 1.0 report no phase. */
function phaselessRolloutHealth(object: KubeObject): ResourceHealth {
  const [spec, status] = [recordOf(object.spec), recordOf(object.status)];
  const failure = conditionsOf(status).find(
    ({ type, reason }) =>
      type === "InvalidSpec" || reason === "RolloutAborted" || reason === "ProgressDeadlineExceeded",
  );
  if (failure) return degraded(failure.message);
  if (spec.paused === true || recordsOf(status.pauseConditions).length > 0) {
    return health("Suspended", "The rollout is paused");
  }
  const unfinished = replicaRollout(object, countOf(spec.replicas ?? 1));
  if (unfinished) return unfinished;
  const stable = status.stableRS ?? recordOf(status.canary).stableRS;
  const serving = recordOf(spec.strategy).blueGreen
    ? [recordOf(status.blueGreen).activeSelector, stable || status.currentPodHash]
    : [stable];
  const promoted = status.currentPodHash && serving.every((hash) => hash === status.currentPodHash);
  return promoted ? HEALTHY : progressing("Waiting for the new version to be promoted");
}

function applicationSetHealth({ status }: KubeObject): ResourceHealth {
  const failure = findCondition(status, "ErrorOccurred", "True");
  if (failure) return degraded(failure.message);
  const rollout = findCondition(status, "RolloutProgressing", "True");
  if (rollout) return progressing(rollout.message);
  const upToDate = findCondition(status, "ResourcesUpToDate");
  if (!upToDate) return progressing("Waiting for applications to be generated");
  return health(upToDate.status === "True" ? "Healthy" : "Degraded", upToDate.message);
}

/** A CronWorkflow has no status until its first run, and conditions only for errors. */
function cronWorkflowHealth({ status }: KubeObject): ResourceHealth {
  const failure =
    findCondition(status, "SpecError", "True") ?? findCondition(status, "SubmissionError", "True");
  return failure ? degraded(failure.message) : HEALTHY;
}

/** Argo Events: every condition is a step towards `Deployed`. */
function eventsHealth({ kind, status }: KubeObject): ResourceHealth {
  const failure = conditionsOf(status).find((condition) => condition.status === "False");
  if (failure) return degraded(failure.message);
  const deployed = findCondition(status, "Deployed", "True");
  return deployed
    ? health("Healthy", deployed.message)
    : progressing(`Waiting for the ${kind} to be deployed`);
}

const analysisHealth = /* @__PURE__ */ byPhase({
  Error: "Degraded",
  Failed: "Degraded",
  Inconclusive: "Unknown",
  Successful: "Healthy",
});

function workflowHealth(object: KubeObject): ResourceHealth {
  const { phase, message } = recordOf(object.status);
  if (phase === "Failed" || phase === "Error") return degraded(textOf(message));
  return health(phase === "Succeeded" ? "Healthy" : "Progressing", textOf(message));
}

/** An Application has no check, so that an app of apps does not wait for its children unless a script says so. */
export const ARGO_CHECKS: Readonly<Record<string, HealthCheck>> = {
  AnalysisRun: analysisHealth,
  ApplicationSet: applicationSetHealth,
  CronWorkflow: cronWorkflowHealth,
  EventBus: eventsHealth,
  EventSource: eventsHealth,
  Experiment: analysisHealth,
  Rollout: rolloutHealth,
  Sensor: eventsHealth,
  Workflow: workflowHealth,
};
