import type { KubeObject } from "@flotilla/proto";
import {
  type Condition,
  conditionsOf,
  degraded,
  findCondition,
  HEALTHY,
  type HealthChecks,
  health,
  progressing,
  type ResourceHealth,
  recordOf,
  recordsOf,
  textOf,
} from "../check.ts";
import { assessDaemonSet, DEFAULT_DAEMON_SET_POLICY } from "./daemon-set.ts";
import { podHealth } from "./pod.ts";
import {
  cronJobHealth,
  deploymentHealth,
  jobHealth,
  replicaSetHealth,
  statefulSetHealth,
} from "./workloads.ts";

function loadBalancerHealth({ status }: KubeObject): ResourceHealth {
  const addresses = recordsOf(recordOf(recordOf(status).loadBalancer).ingress);
  return addresses.length > 0 ? HEALTHY : progressing("Waiting for a load balancer address");
}

function serviceHealth(object: KubeObject): ResourceHealth {
  return recordOf(object.spec).type === "LoadBalancer" ? loadBalancerHealth(object) : HEALTHY;
}

function claimHealth({ status }: KubeObject): ResourceHealth {
  const { phase } = recordOf(status);
  if (phase === "Bound") return HEALTHY;
  if (phase === "Pending") return progressing("Waiting for a volume");
  return phase === "Lost" ? degraded("The claim has lost its volume") : health("Unknown", textOf(phase));
}

const AUTOSCALER_FAILURES = [
  "FailedGetScale",
  "FailedUpdateScale",
  "FailedGetResourceMetric",
  "InvalidSelector",
];

/** `autoscaling/v1` has no conditions field and carries them in an annotation. */
function autoscalerConditions({ apiVersion, metadata, status }: KubeObject): Condition[] | undefined {
  if (apiVersion !== "autoscaling/v1") return conditionsOf(status);
  try {
    const text = metadata.annotations?.["autoscaling.alpha.kubernetes.io/conditions"];
    return conditionsOf({ conditions: JSON.parse(text ?? "[]") });
  } catch {
    return undefined;
  }
}

function autoscalerHealth(object: KubeObject): ResourceHealth {
  const conditions = autoscalerConditions(object);
  if (!conditions) return health("Unknown", "The conditions annotation is not JSON");
  for (const { type, status, reason, message } of conditions) {
    if (AUTOSCALER_FAILURES.includes(reason)) return degraded(message);
    if (status === "True" && (type === "AbleToScale" || type === "ScalingLimited"))
      return health("Healthy", message);
  }
  return progressing("Waiting for the autoscaler to reach its target");
}

function apiServiceHealth({ status }: KubeObject): ResourceHealth {
  const available = findCondition(status, "Available");
  if (!available) return progressing("Waiting for the Available condition");
  return health(available.status === "True" ? "Healthy" : "Progressing", available.message);
}

function crdHealth({ status }: KubeObject): ResourceHealth {
  const terminating = findCondition(status, "Terminating", "True");
  if (terminating) return progressing(terminating.message);
  const failure =
    findCondition(status, "NamesAccepted", "False") ?? findCondition(status, "NonStructuralSchema", "True");
  if (failure) return degraded(failure.message);
  const established = findCondition(status, "Established");
  if (established?.status === "True") return HEALTHY;
  // Every new CRD passes through "Installing", which must not fail the sync that created it.
  const installing = !established || established.reason === "Installing";
  return installing ? progressing("Waiting for the CRD to be established") : degraded(established.message);
}

function disruptionBudgetHealth({ status }: KubeObject): ResourceHealth {
  const conditions = conditionsOf(status);
  if (conditions.length === 0) return progressing("Waiting for the budget to be computed");
  // A budget that allows no disruption just now is doing its job.
  const failure = conditions.find((one) => one.status === "False" && one.reason !== "InsufficientPods");
  return failure ? degraded(failure.message) : HEALTHY;
}

export const KUBERNETES_CHECKS: HealthChecks = {
  "": { PersistentVolumeClaim: claimHealth, Pod: podHealth, Service: serviceHealth },
  "apiextensions.k8s.io": { CustomResourceDefinition: crdHealth },
  "apiregistration.k8s.io": { APIService: apiServiceHealth },
  apps: {
    DaemonSet: (object) => assessDaemonSet(object, undefined, DEFAULT_DAEMON_SET_POLICY, 0).health,
    Deployment: deploymentHealth,
    ReplicaSet: replicaSetHealth,
    StatefulSet: statefulSetHealth,
  },
  autoscaling: { HorizontalPodAutoscaler: autoscalerHealth },
  batch: { CronJob: cronJobHealth, Job: jobHealth },
  extensions: { Ingress: loadBalancerHealth },
  "networking.k8s.io": { Ingress: loadBalancerHealth },
  policy: { PodDisruptionBudget: disruptionBudgetHealth },
};
