import { asRecord, type JsonObject } from "../json.ts";
import { ALLOCATED, type DefaultRule, type ObjectNode } from "./types.ts";

// Most defaults of built-in kinds are set by Go code and never reach OpenAPI. They matter only where Git
// clears a field, or inside a list that is replaced whole. A default is compared with, and never sent.

function pullPolicy(image: unknown): string {
  const [name = "", digest] = String(image).split("@");
  const tag = /:([^:/]+)$/.exec(name)?.[1];
  return tag === "latest" || (tag === undefined && digest === undefined) ? "Always" : "IfNotPresent";
}

const whenRolling: DefaultRule = ({ type }) => (!type || type === "RollingUpdate" ? {} : undefined);

function containerLimits(...sources: unknown[]): JsonObject {
  const entries = sources.flatMap((source) => Object.entries(asRecord(source) ?? {}));
  return Object.fromEntries(entries.filter(([, value]) => value !== null));
}

const CONTAINER = {
  imagePullPolicy: ({ image }: JsonObject) => pullPolicy(image),
  terminationMessagePath: "/dev/termination-log",
  terminationMessagePolicy: "File",
};
const FILE_MODE = { defaultMode: 0o644 };
const SELECT_ALL = { matchPolicy: "Equivalent", namespaceSelector: {}, objectSelector: {} };
const WEBHOOK = { ...SELECT_ALL, failurePolicy: "Fail", timeoutSeconds: 10 };
const RBAC_GROUP = "rbac.authorization.k8s.io";
const PERCENT_POLICY = { type: "Percent", value: 100, periodSeconds: 15 };

/** By Go type, then field. A value is JSON, a `DefaultRule` or `ALLOCATED`. */
export const BUILT_IN_DEFAULTS: Readonly<Record<string, Readonly<Record<string, unknown>>>> = {
  ConfigMapVolumeSource: FILE_MODE,
  Container: CONTAINER,
  CronJobSpec: {
    concurrencyPolicy: "Allow",
    failedJobsHistoryLimit: 1,
    successfulJobsHistoryLimit: 3,
    suspend: false,
  },
  CSIDriverSpec: {
    attachRequired: true,
    fsGroupPolicy: "ReadWriteOnceWithFSType",
    podInfoOnMount: false,
    requiresRepublish: false,
    seLinuxMount: false,
    storageCapacity: false,
    volumeLifecycleModes: ["Persistent"],
  },
  CustomResourceDefinitionNames: {
    listKind: ({ kind }: JsonObject) => `${kind}List`,
    singular: ({ kind }: JsonObject) => String(kind).toLowerCase(),
  },
  CustomResourceDefinitionSpec: { conversion: { strategy: "None" } },
  DaemonSetSpec: { revisionHistoryLimit: 10 },
  DaemonSetUpdateStrategy: { type: "RollingUpdate", rollingUpdate: whenRolling },
  DeploymentSpec: { progressDeadlineSeconds: 600, replicas: 1, revisionHistoryLimit: 10 },
  DeploymentStrategy: { type: "RollingUpdate", rollingUpdate: whenRolling },
  DeviceSubRequest: { allocationMode: "ExactCount", count: 1 },
  DeviceToleration: { operator: "Equal" },
  DownwardAPIVolumeSource: FILE_MODE,
  EndpointPort: { name: "", protocol: "TCP" },
  EphemeralContainer: CONTAINER,
  ExactDeviceRequest: { allocationMode: "ExactCount", count: 1 },
  FlowSchemaSpec: { matchingPrecedence: 1000 },
  HorizontalPodAutoscalerBehavior: {
    scaleDown: { policies: [PERCENT_POLICY] },
    scaleUp: {
      policies: [{ type: "Pods", value: 4, periodSeconds: 15 }, PERCENT_POLICY],
      stabilizationWindowSeconds: 0,
    },
  },
  HorizontalPodAutoscalerSpec: {
    metrics: [
      {
        type: "Resource",
        resource: { name: "cpu", target: { type: "Utilization", averageUtilization: 80 } },
      },
    ],
    minReplicas: 1,
    targetCPUUtilizationPercentage: 80,
  },
  HostPathVolumeSource: { type: "" },
  HPAScalingRules: { selectPolicy: "Max" },
  HTTPGetAction: { path: "/", scheme: "HTTP" },
  IngressClassParametersReference: { scope: "Cluster" },
  JobSpec: {
    backoffLimit: 6,
    completionMode: "NonIndexed",
    completions: 1,
    manualSelector: false,
    parallelism: 1,
    podReplacementPolicy: ({ podFailurePolicy }: JsonObject) =>
      podFailurePolicy ? "Failed" : "TerminatingOrFailed",
    selector: ALLOCATED,
    suspend: false,
  },
  LimitedPriorityLevelConfiguration: { lendablePercent: 0, nominalConcurrencyShares: 30 },
  LimitRangeItem: {
    default: (item: JsonObject) => (item.type === "Container" ? containerLimits(item.max) : undefined),
    defaultRequest: (item: JsonObject) =>
      item.type === "Container" ? containerLimits(item.min, item.max, item.default) : undefined,
  },
  MatchResources: SELECT_ALL,
  MutatingWebhook: { ...WEBHOOK, reinvocationPolicy: "Never" },
  NamedRuleWithOperations: { scope: "*" },
  Namespace: { spec: ALLOCATED },
  NamespaceSpec: { finalizers: ALLOCATED },
  NetworkPolicyPort: { protocol: "TCP" },
  NetworkPolicySpec: {
    policyTypes: ({ egress }: JsonObject) =>
      Array.isArray(egress) && egress.length > 0 ? ["Ingress", "Egress"] : ["Ingress"],
  },
  ObjectFieldSelector: { apiVersion: "v1" },
  PersistentVolumeClaim: { apiVersion: "v1", kind: "PersistentVolumeClaim" },
  PersistentVolumeClaimSpec: {
    dataSource: ({ dataSourceRef }: JsonObject) => dataSourceRef ?? undefined,
    dataSourceRef: ({ dataSource }: JsonObject) => dataSource ?? undefined,
    storageClassName: ALLOCATED,
    volumeMode: "Filesystem",
    volumeName: ALLOCATED,
  },
  PersistentVolumeClaimStatus: { phase: "Pending" },
  PersistentVolumeSpec: {
    claimRef: ALLOCATED,
    persistentVolumeReclaimPolicy: "Retain",
    volumeMode: "Filesystem",
  },
  PodFailurePolicyOnPodConditionsPattern: { status: "True" },
  PodSpec: {
    dnsPolicy: "ClusterFirst",
    restartPolicy: "Always",
    schedulerName: "default-scheduler",
    securityContext: {},
    serviceAccount: ({ serviceAccountName }: JsonObject) => serviceAccountName || undefined,
    serviceAccountName: ({ serviceAccount }: JsonObject) => serviceAccount || undefined,
    terminationGracePeriodSeconds: 30,
  },
  PriorityClass: { preemptionPolicy: "PreemptLowerPriority" },
  Probe: { failureThreshold: 3, periodSeconds: 10, successThreshold: 1, timeoutSeconds: 1 },
  ProjectedVolumeSource: FILE_MODE,
  QueuingConfiguration: { handSize: 8, queueLengthLimit: 50, queues: 64 },
  ReplicaSetSpec: { replicas: 1 },
  ResourceFieldSelector: { divisor: "0" },
  RoleRef: { apiGroup: RBAC_GROUP },
  RollingUpdateDaemonSet: { maxSurge: 0, maxUnavailable: 1 },
  RollingUpdateDeployment: { maxSurge: "25%", maxUnavailable: "25%" },
  RollingUpdateStatefulSetStrategy: { maxUnavailable: 1, partition: 0 },
  RuleWithOperations: { scope: "*" },
  Secret: { type: "Opaque" },
  SecretVolumeSource: FILE_MODE,
  ServiceAccountTokenProjection: { expirationSeconds: 3600 },
  ServicePort: { nodePort: ALLOCATED, targetPort: ({ port }: JsonObject) => port },
  ServiceReference: { port: 443 },
  ServiceSpec: {
    allocateLoadBalancerNodePorts: true,
    clusterIP: ALLOCATED,
    clusterIPs: ALLOCATED,
    externalTrafficPolicy: "Cluster",
    healthCheckNodePort: ALLOCATED,
    internalTrafficPolicy: "Cluster",
    ipFamilies: ALLOCATED,
    ipFamilyPolicy: ALLOCATED,
    sessionAffinity: "None",
    sessionAffinityConfig: ({ sessionAffinity }: JsonObject) =>
      sessionAffinity === "ClientIP" ? { clientIP: { timeoutSeconds: 10_800 } } : undefined,
    type: "ClusterIP",
  },
  StatefulSetPersistentVolumeClaimRetentionPolicy: { whenDeleted: "Retain", whenScaled: "Retain" },
  StatefulSetSpec: {
    persistentVolumeClaimRetentionPolicy: {},
    podManagementPolicy: "OrderedReady",
    replicas: 1,
    revisionHistoryLimit: 10,
  },
  StatefulSetUpdateStrategy: { type: "RollingUpdate", rollingUpdate: whenRolling },
  StorageClass: { reclaimPolicy: "Delete", volumeBindingMode: "Immediate" },
  Subject: { apiGroup: ({ kind }: JsonObject) => (kind === "ServiceAccount" ? undefined : RBAC_GROUP) },
  ValidatingAdmissionPolicySpec: { failurePolicy: "Fail" },
  ValidatingWebhook: WEBHOOK,
  Volume: {
    emptyDir: (volume: JsonObject) =>
      Object.keys(volume).every((key) => key === "name" || volume[key] === null) ? {} : undefined,
  },
};

const STRATEGY = { linked: ["type", "rollingUpdate"] };
const PROFILE = { linked: ["type", "localhostProfile"] };

/** Fields that validation ties together. Restoring one while a hand edit's stays would be refused. */
export const BUILT_IN_CONSTRAINTS: Readonly<
  Record<string, Pick<ObjectNode, "exclusive" | "linked" | "portNames">>
> = {
  AppArmorProfile: PROFILE,
  ContainerPort: { portNames: "optional" },
  CustomResourceConversion: { linked: ["strategy", "webhook"] },
  DaemonSetUpdateStrategy: STRATEGY,
  DeploymentStrategy: STRATEGY,
  EnvVar: { exclusive: ["value", "valueFrom"] },
  EnvVarSource: {
    exclusive: ["configMapKeyRef", "fieldRef", "fileKeyRef", "resourceFieldRef", "secretKeyRef"],
  },
  IngressBackend: { exclusive: ["resource", "service"] },
  LifecycleHandler: { exclusive: ["exec", "httpGet", "sleep", "tcpSocket"] },
  PodDisruptionBudgetSpec: { exclusive: ["maxUnavailable", "minAvailable"] },
  PodSpec: { linked: ["serviceAccount", "serviceAccountName"] },
  Probe: { exclusive: ["exec", "grpc", "httpGet", "tcpSocket"] },
  SeccompProfile: PROFILE,
  ServiceBackendPort: { exclusive: ["name", "number"] },
  ServicePort: { portNames: "required" },
  StatefulSetUpdateStrategy: STRATEGY,
  VolumeMount: { exclusive: ["subPath", "subPathExpr"] },
  WebhookClientConfig: { exclusive: ["service", "url"] },
};
