import { ArgoAnnotation, ArgoFinalizer } from "@flotilla/proto";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { aggregateHealth } from "./aggregate.ts";
import { builtInHealth } from "./assess.ts";
import { healthFromScript, healthScriptFor } from "./scripts.ts";

function object(type, status, spec = {}, metadata = {}) {
  const [apiVersion, kind] = type.split(" ");
  return { apiVersion, kind, metadata: { generation: 2, ...metadata }, spec, status };
}

/** From `Type=Status/Reason`. */
const having = (...conditions) => ({
  conditions: conditions.map((text) => {
    const [type, status, reason] = text.split(/[=/]/);
    return { type, status, reason };
  }),
});
const seen = { observedGeneration: 2 };
const rolled = { ...seen, replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2 };
const stale = (type) => ({ conditions: [{ type, status: "True", observedGeneration: 1 }] });
const two = { replicas: 2 };

const CASES = [
  ["apps/v1 Deployment", "Healthy", rolled, two],
  ["apps/v1 Deployment", "Progressing", rolled, { replicas: "3" }],
  ["apps/v1 Deployment", "Suspended", rolled, { paused: true }],
  ["apps/v1 Deployment", "Progressing", { ...rolled, observedGeneration: 1 }, two],
  ["apps/v1 Deployment", "Progressing", { ...rolled, replicas: 3 }, two],
  ["apps/v1 Deployment", "Progressing", { ...rolled, availableReplicas: 1 }, two],
  [
    "apps/v1 Deployment",
    "Degraded",
    { ...rolled, ...having("Progressing=False/ProgressDeadlineExceeded") },
    two,
  ],
  [
    "apps/v1 StatefulSet",
    "Healthy",
    { ...rolled, updatedReplicas: 1 },
    { ...two, updateStrategy: { rollingUpdate: { partition: 1 } } },
  ],
  [
    "apps/v1 StatefulSet",
    "Progressing",
    { ...rolled, updatedReplicas: 1 },
    { ...two, updateStrategy: { rollingUpdate: {} } },
  ],
  ["apps/v1 StatefulSet", "Progressing", { ...rolled, currentRevision: "a", updateRevision: "b" }, two],
  ["apps/v1 ReplicaSet", "Degraded", { ...seen, ...having("ReplicaFailure=True") }, two],
  ["batch/v1 Job", "Progressing", having("Suspended=False")],
  ["batch/v1 Job", "Healthy", having("Suspended=False", "Complete=True")],
  [
    "batch/v1 CronJob",
    "Healthy",
    { lastScheduleTime: "2026-01-02T00:00:00Z", lastSuccessfulTime: "2026-01-01T00:00:00Z" },
    { suspend: true },
  ],
  ["v1 PersistentVolumeClaim", "Degraded", { phase: "Lost" }],
  [
    "v1 Pod",
    "Degraded",
    { phase: "Pending", containerStatuses: [{ state: { waiting: { reason: "ErrImagePull" } } }] },
  ],
  [
    "apiextensions.k8s.io/v1 CustomResourceDefinition",
    "Progressing",
    having("NamesAccepted=True", "Established=False/Installing"),
  ],
  ["policy/v1 PodDisruptionBudget", "Healthy", having("DisruptionAllowed=False/InsufficientPods")],
  ["argoproj.io/v1alpha1 Application", undefined, { health: { status: "Degraded" } }],
  [
    "argoproj.io/v1alpha1 ApplicationSet",
    "Progressing",
    having("ResourcesUpToDate=True", "RolloutProgressing=True"),
  ],
  ["argoproj.io/v1alpha1 Rollout", "Progressing", { observedGeneration: "1", phase: "Healthy" }],
  ["argoproj.io/v1alpha1 Sensor", "Degraded", having("DependenciesProvided=False", "Deployed=Unknown")],
  ["argoproj.io/v1alpha1 Workflow", "Degraded", { phase: "Error" }],
  ["acme.cert-manager.io/v1 Order", "Degraded", { state: "invalid" }],
  ["bitnami.com/v1alpha1 SealedSecret", "Degraded", having("Synced=False")],
  ["cert-manager.io/v1 Certificate", "Degraded", having("Ready=False", "Issuing=False/Failed")],
  ["cert-manager.io/v1 Certificate", "Progressing", stale("Ready")],
  ["cert-manager.io/v1 CertificateRequest", "Progressing", having("Ready=False/Pending")],
  ["cert-manager.io/v1 CertificateRequest", "Degraded", having("Denied=True")],
  ["external-secrets.io/v1 ClusterExternalSecret", "Degraded", having("Ready=False")],
  [
    "gateway.networking.k8s.io/v1 Gateway",
    "Progressing",
    having("Accepted=Unknown/Pending", "Programmed=Unknown/Pending"),
  ],
  ["gateway.networking.k8s.io/v1 Gateway", "Healthy", having("Accepted=True", "Programmed=True")],
  ["gateway.networking.k8s.io/v1 HTTPRoute", "Progressing", { parents: [stale("Accepted")] }],
  [
    "gateway.networking.k8s.io/v1 HTTPRoute",
    "Healthy",
    {
      parents: [
        { conditions: [{ type: "Accepted", status: "False", observedGeneration: 1 }] },
        having("Accepted=True"),
      ],
    },
  ],
  [
    "gateway.networking.k8s.io/v1 BackendTLSPolicy",
    "Degraded",
    { ancestors: [having("Accepted=False/Conflicted")] },
  ],
  ["kafka.strimzi.io/v1 Kafka", "Progressing", { observedGeneration: 1, ...having("Ready=True") }],
  ["kafka.strimzi.io/v1beta2 Kafka", "Progressing", having("NotReady=True/Creating")],
  ["kafka.strimzi.io/v1beta2 KafkaTopic", "Degraded", having("Ready=False/KafkaError")],
  ["kafka.strimzi.io/v1beta2 KafkaUser", "Suspended", having("ReconciliationPaused=True")],
  ["karpenter.sh/v1 NodeClaim", "Progressing", having("Ready=Unknown")],
  ["keda.sh/v1alpha1 ScaledJob", "Suspended", having("Ready=True", "Paused=True")],
  ["monitoring.coreos.com/v1 Alertmanager", "Degraded", having("Available=True", "Reconciled=False")],
  ["monitoring.coreos.com/v1 Prometheus", "Healthy", having("Available=True", "Reconciled=True")],
  ["monitoring.coreos.com/v1 ServiceMonitor", undefined, {}],
  ["postgresql.cnpg.io/v1 Cluster", "Healthy", { phase: "Cluster in healthy state" }],
  ["postgresql.cnpg.io/v1 Backup", "Degraded", { phase: "failed" }],
  ["postgresql.cnpg.io/v1 Database", "Healthy", { ...seen, applied: true }],
  [
    "gateway.networking.k8s.io/v1 HTTPRoute",
    "Degraded",
    { parents: [having("Accepted=True", "PartiallyInvalid=True")] },
  ],
  [
    "gateway.networking.k8s.io/v1 HTTPRoute",
    "Progressing",
    { parents: [having("Accepted=False/GatewayNotProgrammed")] },
  ],
  [
    "gateway.networking.k8s.io/v1 Gateway",
    "Progressing",
    {
      conditions: [
        { type: "Accepted", status: "True", ...seen },
        { type: "Programmed", status: "False", reason: "Invalid", observedGeneration: 1 },
      ],
    },
  ],
  [
    "kafka.strimzi.io/v1beta2 KafkaConnector",
    "Degraded",
    { ...having("Ready=True"), connectorStatus: { tasks: [{ state: "RUNNING" }, { state: "FAILED" }] } },
  ],
  [
    "kafka.strimzi.io/v1beta2 KafkaConnector",
    "Healthy",
    { ...having("Ready=True"), connectorStatus: { tasks: [{ state: "RUNNING" }] } },
  ],
  [
    "kafka.strimzi.io/v1beta2 KafkaMirrorMaker2",
    "Degraded",
    { ...having("Ready=True"), connectors: [{ connector: { state: "FAILED" } }] },
  ],
  ["keda.sh/v1alpha1 ScaledObject", "Progressing", having("Ready=False/HPAMetricsUnavailable")],
  ["keda.sh/v1alpha1 ScaledObject", "Degraded", having("Ready=False/HPAMetricsUnavailable", "Fallback=True")],
  [
    "monitoring.coreos.com/v1 Prometheus",
    "Progressing",
    having("Available=False/StatefulSetNotFound", "Reconciled=True"),
  ],
  [
    "monitoring.coreos.com/v1 Prometheus",
    "Degraded",
    having("Available=False/NoPodReady", "Reconciled=True"),
  ],
  ["kafka.strimzi.io/v1beta2 KafkaTopic", "Healthy", having("Unmanaged=True")],
  ["v1 constructor", undefined, {}],
];

test.each(CASES)("%s is %s with status %j", (type, expected, status, spec) => {
  expect(builtInHealth(object(type, status, spec))?.status).toBe(expected);
});

test("an object being deleted is Progressing, unless it is a hook that waits to be read", () => {
  const job = (finalizers) =>
    object("batch/v1 Job", having("Complete=True"), {}, { deletionTimestamp: "now", finalizers });
  expect([job([]), job([ArgoFinalizer.hook])].map((one) => builtInHealth(one).status)).toEqual([
    "Progressing",
    "Healthy",
  ]);
});

test("no check throws on an object of the wrong shape", () => {
  const field = fc.constantFrom(
    "conditions",
    "phase",
    "parents",
    "listeners",
    "containerStatuses",
    "observedGeneration",
    "replicas",
    "error",
    "strategy",
  );
  const part = fc.oneof(fc.jsonValue({ maxDepth: 1 }), fc.dictionary(field, fc.jsonValue({ maxDepth: 2 })));
  const types = CASES.filter(([, status]) => status).map(([type]) => type);
  const property = fc.property(fc.constantFrom(...types), part, part, (type, status, spec) => {
    expect(builtInHealth(object(type, status, spec)).status).toBeTypeOf("string");
  });
  fc.assert(property, { seed: 5, numRuns: 300 });
});

describe("an app", () => {
  const member = (status, metadata = {}, type = "v1 Pod") => ({
    live: object(type, {}, {}, metadata),
    health: status && { status },
  });
  const absent = { live: undefined, health: undefined };
  const child = "argoproj.io/v1alpha1 Application";

  test.each([
    ["no resources", [], "Healthy"],
    ["the worst of several", [member("Suspended"), member("Degraded"), member("Progressing")], "Degraded"],
    ["some absent", [absent, member(undefined)], "Healthy"],
    ["all absent but a hook", [absent, { ...member("Healthy"), hook: true }], "Missing"],
    ["a failed hook", [member("Healthy"), { ...member("Degraded"), hook: true }], "Healthy"],
    [
      "an exempt resource",
      [member("Degraded", { annotations: { [ArgoAnnotation.ignoreHealthcheck]: "true" } })],
      "Healthy",
    ],
    ["itself", [member("Degraded", { uid: "self" }, child)], "Healthy"],
    ["child apps", [member("Unknown", {}, child), member("Progressing", {}, child)], "Progressing"],
  ])("with %s", (_title, members, expected) => {
    expect(aggregateHealth(members, "self")).toBe(expected);
  });
});

describe("a script", () => {
  test("is chosen by the exact key, then by the longest pattern", () => {
    const keys = ["*/*", "*.example.com/*", "a.example.com/Widget"];
    const resourceOverrides = Object.fromEntries(keys.map((key) => [key, { healthLua: key }]));
    const chosen = (type) => healthScriptFor(object(type), { resourceOverrides }).source;
    expect(["v1 Pod", "a.example.com/v1 Gadget", "a.example.com/v1 Widget"].map(chosen)).toEqual(keys);
  });

  test.each([
    [{ status: "Degraded", message: "why" }, "Degraded"],
    [{ status: "healthy" }, "Unknown"],
    ["string", "Unknown"],
    [{}, undefined],
    [null, undefined],
  ])("that returns %j gives %s", (returned, status) => {
    expect(healthFromScript(returned)?.status).toBe(status);
  });
});
