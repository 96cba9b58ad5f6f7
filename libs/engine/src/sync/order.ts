import { ArgoAnnotation, type KubeObject } from "@flotilla/proto";

/**
 * The kinds in Argo CD's order, each with its stage. Nothing depends on another kind of its own stage,
 * so a stage is applied in parallel. Any other kind comes after these.
 */
const STAGE_BY_KIND: Readonly<Record<string, number>> = {
  Namespace: 0,
  NetworkPolicy: 1,
  ResourceQuota: 1,
  LimitRange: 1,
  PodSecurityPolicy: 1,
  PodDisruptionBudget: 1,
  ServiceAccount: 1,
  Secret: 2,
  ConfigMap: 2,
  StorageClass: 2,
  PersistentVolume: 2,
  PersistentVolumeClaim: 3,
  CustomResourceDefinition: 2,
  ClusterRole: 2,
  ClusterRoleBinding: 3,
  Role: 2,
  RoleBinding: 3,
  Service: 3,
  DaemonSet: 4,
  Pod: 4,
  ReplicationController: 4,
  ReplicaSet: 4,
  Deployment: 4,
  HorizontalPodAutoscaler: 5,
  StatefulSet: 4,
  Job: 4,
  CronJob: 4,
  IngressClass: 5,
  Ingress: 6,
  APIService: 6,
};
const KIND_ORDER = /* @__PURE__ */ Object.keys(STAGE_BY_KIND);
const OTHER_KINDS_STAGE = 7;

export function kindRank(kind: string): number {
  const rank = KIND_ORDER.indexOf(kind);
  return rank === -1 ? KIND_ORDER.length : rank;
}

export function kindStage(kind: string): number {
  // A webhook whose server is still starting would refuse the objects that are applied with it.
  if (kind.endsWith("WebhookConfiguration")) return OTHER_KINDS_STAGE + 1;
  return (Object.hasOwn(STAGE_BY_KIND, kind) ? STAGE_BY_KIND[kind] : undefined) ?? OTHER_KINDS_STAGE;
}

export function syncWave(object: KubeObject): number {
  const annotations = object.metadata.annotations;
  for (const text of [annotations?.[ArgoAnnotation.syncWave], annotations?.["helm.sh/hook-weight"]]) {
    if (text !== undefined && /^[+-]?\d+$/.test(text)) return Number(text);
  }
  return 0;
}
