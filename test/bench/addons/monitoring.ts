import { ArgoAnnotation, type KubeObject } from "@flotilla/proto";
import { dumpYaml } from "@flotilla/yaml";
import { crdOf, foldedYaml, type Schema, SchemaMaker, sampleOf } from "./crds.ts";
import { dashboardOf, queryOf } from "./dashboards.ts";
import { capitalized, Prose } from "./prose.ts";

export const MONITORING = "monitoring";

const GROUP = "monitoring.example.com";
const RBAC = "rbac.authorization.k8s.io";
const DASHBOARDS = 33;
const TEXT: Schema = { type: "string" };
const LABELS: Schema = { additionalProperties: TEXT, type: "object" };

/** The size of each kind's CRD in kB, and how many resources of it the stack has. */
const KINDS = {
  Collector: [800, 1],
  CollectorAgent: [670, 0],
  AlertRouter: [590, 1],
  AlertRoute: [700, 0],
  RuleEvaluator: [550, 0],
  ScrapeTarget: [600, 0],
  ServiceScrape: [75, 13],
  PodScrape: [70, 0],
  Probe: [65, 0],
  RuleGroup: [10, 8],
} as const;

const COMPONENTS = ["operator", "dashboards", "state", "prober", "adapter", "nodes", "collector", "router"];
/** The operator would start the others. */
const WITH_WORKLOAD = COMPONENTS.slice(0, 6);

/**
 * It has a wave of its own for Argo CD's sake. If CRDs and their resources are in the very first wave that Argo CD
 * applies to a cluster, it does not find the new kinds, and would be charged for a failed attempt.
 */
const NAMESPACE: KubeObject = {
  apiVersion: "v1",
  kind: "Namespace",
  metadata: { name: MONITORING, annotations: { [ArgoAnnotation.syncWave]: "-1" } },
};

export interface Monitoring {
  readonly objects: readonly KubeObject[];
  /** By their paths in the app's folder. */
  readonly files: Readonly<Record<string, string>>;
}

function labelsOf(component: string): Record<string, string> {
  return { "app.kubernetes.io/name": component, "app.kubernetes.io/part-of": MONITORING };
}

function objectOf(apiVersion: string, kind: string, name: string, fields: object = {}): KubeObject {
  const scope = !kind.startsWith("Cluster") && { namespace: MONITORING };
  const labels = { ...labelsOf(name), "app.kubernetes.io/version": "1.0.0" };
  return { apiVersion, kind, metadata: { name, ...scope, labels }, ...fields };
}

function listOf(properties: Record<string, Schema>): Schema {
  return { items: { properties, type: "object" }, type: "array" };
}

function alertRules(prose: Prose): object {
  const rule = (): object => ({
    alert: capitalized(prose.field()),
    annotations: {
      description: `{{ $labels.${prose.noun()} }}: ${prose.paragraph(1, 2)}`,
      summary: prose.sentence(),
    },
    expr: `${queryOf(prose)}\n> ${prose.integer(1, 99)}\n`,
    for: "15m",
    labels: { severity: prose.oneOf(["warning", "critical"]) },
  });
  return {
    groups: prose.some(1, 7, (index) => ({ name: `group-${index}`, rules: prose.some(2, 10, rule) })),
  };
}

function customKinds(prose: Prose): KubeObject[] {
  const schemas = new SchemaMaker(prose);
  const rules = listOf({ alert: TEXT, annotations: LABELS, expr: TEXT, for: TEXT, labels: LABELS });
  return Object.entries(KINDS).flatMap(([kind, [kilobytes, count]]) => {
    const isRules = kind === "RuleGroup";
    const spec = schemas.spec(kilobytes * 1000, isRules ? { groups: listOf({ name: TEXT, rules }) } : {});
    const resources = Array.from({ length: count }, (_, index) =>
      objectOf(`${GROUP}/v1`, kind, `${prose.noun()}-${index}`, {
        spec: { ...(sampleOf(prose, spec) as object), ...(isRules && alertRules(prose)) },
      }),
    );
    return [crdOf(GROUP, kind, spec, schemas.spec(4000)), ...resources];
  });
}

function workloadOf(prose: Prose, name: string, configMaps: readonly string[]): KubeObject {
  const containers = prose.some(1, 3, (index) => ({
    name: index === 0 ? name : `proxy-${index}`,
    image: `example.com/${MONITORING}/${name}:1.0.${index}`,
    args: prose.some(2, 8, () => `--${prose.noun()}-${prose.noun()}=${prose.noun()}`),
    ports: [{ name: `port-${index}`, containerPort: 8080 + index }],
    resources: { limits: { cpu: "250m", memory: "180Mi" }, requests: { cpu: "100m", memory: "100Mi" } },
    securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } },
    ...(configMaps.length > 0 && {
      volumeMounts: configMaps.map((one) => ({ name: one, mountPath: `/etc/${one}` })),
    }),
  }));
  const pod = {
    containers,
    nodeSelector: { "kubernetes.io/os": "linux" },
    serviceAccountName: name,
    ...(configMaps.length > 0 && {
      volumes: configMaps.map((one) => ({ name: one, configMap: { name: one } })),
    }),
  };
  const labels = labelsOf(name);
  const spec = { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: pod } };
  return objectOf("apps/v1", name === "nodes" ? "DaemonSet" : "Deployment", name, { spec });
}

function accessOf(prose: Prose, name: string, kind: "Role" | "ClusterRole"): KubeObject[] {
  const role = `${MONITORING}-${name}`;
  const rules = prose.some(2, 12, () => ({
    apiGroups: [prose.oneOf(["", "apps", GROUP])],
    resources: prose.some(1, 5, () => `${prose.noun()}s`),
    verbs: ["get", "list", "watch"],
  }));
  const subjects = [{ kind: "ServiceAccount", name, namespace: MONITORING }];
  return [
    objectOf(`${RBAC}/v1`, kind, role, { rules }),
    objectOf(`${RBAC}/v1`, `${kind}Binding`, role, {
      roleRef: { apiGroup: RBAC, kind, name: role },
      subjects,
    }),
  ];
}

function componentOf(prose: Prose, name: string, dashboards: readonly string[]): KubeObject[] {
  const selector = { matchLabels: labelsOf(name) };
  const ingress = [
    {
      from: [{ podSelector: { matchLabels: labelsOf("collector") } }],
      ports: [{ port: 8080, protocol: "TCP" }],
    },
  ];
  const common = [
    objectOf("v1", "ServiceAccount", name, { automountServiceAccountToken: false }),
    objectOf("v1", "Service", name, {
      spec: { ports: [{ name: "http", port: 8080 }], selector: labelsOf(name) },
    }),
    objectOf("networking.k8s.io/v1", "NetworkPolicy", name, {
      spec: { ingress, podSelector: selector, policyTypes: ["Ingress"] },
    }),
  ];
  if (!WITH_WORKLOAD.includes(name))
    return [
      ...common,
      objectOf("policy/v1", "PodDisruptionBudget", name, { spec: { minAvailable: 1, selector } }),
      objectOf("v1", "Secret", name, { type: "Opaque", data: { settings: btoa(prose.paragraph(5, 10)) } }),
    ];
  if (name === "dashboards") return [...common, workloadOf(prose, name, dashboards)];
  const own = [workloadOf(prose, name, []), ...accessOf(prose, name, "ClusterRole")];
  if (name !== "prober") return [...common, ...own, ...accessOf(prose, name, "Role")];
  const data = { "settings.yaml": dumpYaml({ targets: prose.some(5, 20, () => prose.metric()) }) };
  return [...common, ...own, objectOf("v1", "ConfigMap", name, { data })];
}

/** A monitoring stack as plain manifests: an operator's CRDs, resources of those kinds, dashboards and workloads. */
export function monitoringStack(seed: number): Monitoring {
  const prose = new Prose(seed);
  const names = Array.from({ length: DASHBOARDS }, (_, index) => `dashboard-${prose.noun()}-${index}`);
  const dashboards = names.map((name) =>
    objectOf("v1", "ConfigMap", name, { data: { [`${name}.json`]: dashboardOf(prose, name) } }),
  );
  const others = [
    NAMESPACE,
    ...customKinds(prose),
    ...COMPONENTS.flatMap((name) => componentOf(prose, name, names)),
  ];
  const files = Object.fromEntries(
    others.map((object) => {
      const name = `${object.metadata.name}-${object.kind.toLowerCase()}.yaml`;
      const isSetup = ["Namespace", "CustomResourceDefinition"].includes(object.kind);
      return isSetup ? [`setup/${name}`, `---\n${foldedYaml(object)}`] : [name, dumpYaml(object)];
    }),
  );
  files["dashboards.yaml"] = dumpYaml({ apiVersion: "v1", kind: "ConfigMapList", items: dashboards });
  return { objects: [...others, ...dashboards], files };
}
