import { ArgoAnnotation, type KubeObject } from "@flotilla/proto";

/** Argo CD's order of kinds. Any other kind comes after these. */
const KIND_ORDER = [
  "Namespace",
  "NetworkPolicy",
  "ResourceQuota",
  "LimitRange",
  "PodSecurityPolicy",
  "PodDisruptionBudget",
  "ServiceAccount",
  "Secret",
  "ConfigMap",
  "StorageClass",
  "PersistentVolume",
  "PersistentVolumeClaim",
  "CustomResourceDefinition",
  "ClusterRole",
  "ClusterRoleBinding",
  "Role",
  "RoleBinding",
  "Service",
  "DaemonSet",
  "Pod",
  "ReplicationController",
  "ReplicaSet",
  "Deployment",
  "HorizontalPodAutoscaler",
  "StatefulSet",
  "Job",
  "CronJob",
  "IngressClass",
  "Ingress",
  "APIService",
];

/** Nothing in one stage depends on another kind of the same stage, so a stage is applied in parallel. */
const STAGES = [
  ["Namespace"],
  [
    "NetworkPolicy",
    "ResourceQuota",
    "LimitRange",
    "PodSecurityPolicy",
    "PodDisruptionBudget",
    "ServiceAccount",
  ],
  [
    "Secret",
    "ConfigMap",
    "StorageClass",
    "PersistentVolume",
    "CustomResourceDefinition",
    "ClusterRole",
    "Role",
  ],
  ["PersistentVolumeClaim", "ClusterRoleBinding", "RoleBinding", "Service"],
  ["DaemonSet", "Pod", "ReplicationController", "ReplicaSet", "Deployment", "StatefulSet", "Job", "CronJob"],
  ["HorizontalPodAutoscaler", "IngressClass"],
  ["Ingress", "APIService"],
];

export function kindRank(kind: string): number {
  const rank = KIND_ORDER.indexOf(kind);
  return rank === -1 ? KIND_ORDER.length : rank;
}

export function kindStage(kind: string): number {
  // A webhook whose server is still starting would refuse the objects that are applied with it.
  if (kind.endsWith("WebhookConfiguration")) return STAGES.length + 1;
  const stage = STAGES.findIndex((kinds) => kinds.includes(kind));
  return stage === -1 ? STAGES.length : stage;
}

export function syncWave(object: KubeObject): number {
  const annotations = object.metadata.annotations;
  for (const text of [annotations?.[ArgoAnnotation.syncWave], annotations?.["helm.sh/hook-weight"]]) {
    if (text !== undefined && /^[+-]?\d+$/.test(text)) return Number(text);
  }
  return 0;
}
