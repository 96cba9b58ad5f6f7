import type { KubeObject } from "@flotilla/proto";
import {
  conditionsOf,
  countOf,
  degraded,
  findCondition,
  HEALTHY,
  health,
  isBehind,
  NOT_OBSERVED,
  progressing,
  type ResourceHealth,
  recordOf,
  recordsOf,
  textOf,
} from "../check.ts";

/** Built-in controllers always report a generation, so none at all means that they have not run. */
export function isUnobserved(object: KubeObject): boolean {
  return isBehind(object, countOf(recordOf(object.status).observedGeneration));
}

/** Why a set of replicas is still between two versions, if it is. */
export function replicaRollout(object: KubeObject, wanted: number): ResourceHealth | undefined {
  const status = recordOf(object.status);
  const updated = countOf(status.updatedReplicas);
  const available = countOf(status.availableReplicas);
  const old = countOf(status.replicas) - updated;
  if (updated < wanted) return progressing(`${updated} of ${wanted} replicas are updated`);
  if (old > 0) return progressing(`${old} old ${old === 1 ? "replica has" : "replicas have"} yet to stop`);
  return available < updated
    ? progressing(`${available} of ${updated} updated replicas are available`)
    : undefined;
}

export function deploymentHealth(object: KubeObject): ResourceHealth {
  const spec = recordOf(object.spec);
  if (spec.paused === true) return health("Suspended", "The rollout is paused");
  if (isUnobserved(object)) return NOT_OBSERVED;
  const progress = findCondition(object.status, "Progressing");
  if (progress?.reason === "ProgressDeadlineExceeded") {
    return degraded(`The rollout passed its progress deadline: ${progress.message}`);
  }
  return replicaRollout(object, countOf(spec.replicas)) ?? HEALTHY;
}

export function statefulSetHealth(object: KubeObject): ResourceHealth {
  const [spec, status] = [recordOf(object.spec), recordOf(object.status)];
  if (!status.observedGeneration || isUnobserved(object)) return NOT_OBSERVED;
  const [wanted, ready, updated] = [
    countOf(spec.replicas),
    countOf(status.readyReplicas),
    countOf(status.updatedReplicas),
  ];
  if (ready < wanted) return progressing(`${ready} of ${wanted} pods are ready`);
  const strategy = recordOf(spec.updateStrategy);
  if (strategy.type === "OnDelete") return HEALTHY;
  if (strategy.rollingUpdate) {
    const due = wanted - countOf(recordOf(strategy.rollingUpdate).partition);
    return updated < due ? progressing(`${updated} of ${due} pods are updated`) : HEALTHY;
  }
  return status.updateRevision === status.currentRevision
    ? HEALTHY
    : progressing(`${updated} of ${wanted} pods are at revision ${textOf(status.updateRevision)}`);
}

export function replicaSetHealth(object: KubeObject): ResourceHealth {
  if (isUnobserved(object)) return NOT_OBSERVED;
  const failure = findCondition(object.status, "ReplicaFailure", "True");
  if (failure) return degraded(failure.message);
  const wanted = countOf(recordOf(object.spec).replicas);
  const available = countOf(recordOf(object.status).availableReplicas);
  return available < wanted ? progressing(`${available} of ${wanted} replicas are available`) : HEALTHY;
}

export function jobHealth({ status }: KubeObject): ResourceHealth {
  const holding = conditionsOf(status).filter((condition) => condition.status === "True");
  const [failed, complete, suspended] = ["Failed", "Complete", "Suspended"].map((type) =>
    holding.find((condition) => condition.type === type),
  );
  if (failed) return degraded(failed.message);
  if (complete) return health("Healthy", complete.message);
  // A resumed Job keeps `Suspended=False` while it runs, and is not done.
  return suspended ? health("Suspended", suspended.message) : progressing("The Job has not finished");
}

export function cronJobHealth(object: KubeObject): ResourceHealth {
  if (recordOf(object.spec).suspend === true) return health("Healthy", "The CronJob is suspended");
  const { active, lastScheduleTime, lastSuccessfulTime } = recordOf(object.status);
  if (recordsOf(active).length > 0) return health("Healthy", "A Job is running");
  const lastRunFailed = Date.parse(textOf(lastSuccessfulTime)) < Date.parse(textOf(lastScheduleTime));
  return lastRunFailed ? degraded(`The Job scheduled at ${lastScheduleTime} did not succeed`) : HEALTHY;
}
