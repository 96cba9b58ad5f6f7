import { dumpYaml } from "@flotilla/yaml";
import type { ChartShape } from "./chart-catalog.ts";
import { type Prose, wrap } from "./prose.ts";

/** The values that every chart takes. Each version changes every chart's pods. */
export function sharedValues(version: number): string {
  return dumpYaml({
    global: { imageRegistry: "registry.example.com" },
    commonLabels: { "example.com/team": "platform" },
    podAnnotations: { "example.com/settings-version": `${version}` },
    priorityClassName: "system-cluster-critical",
    tolerations: [{ key: "CriticalAddonsOnly", operator: "Exists" }],
  });
}

function settingsOf(prose: Prose): Record<string, unknown> {
  const value = (): unknown =>
    prose.oneOf([prose.noun(), prose.integer(1, 600), prose.chance(0.5), `${prose.integer(1, 60)}s`]);
  return Object.fromEntries(prose.some(4, 12, () => [prose.field(), value()]));
}

/** Puts a comment above most keys, as a chart that documents its values does. */
function commented(prose: Prose, yaml: string): string {
  return yaml.replace(/^( {0,2})\w+:/gm, (key, indent: string) => {
    const lines = prose.chance(0.8) ? wrap(prose.paragraph(1, 2), 100) : [];
    return `${indent ? "" : "\n"}${lines.map((line) => `${indent}# ${line}\n`).join("")}${key}`;
  });
}

/** A chart's `values.yaml`. `features` name its optional sections, of which the first two are on. */
export function chartValues(prose: Prose, shape: ChartShape, features: readonly string[]): string {
  const { name, parts, tpl } = shape;
  const probe = (path: string): object => ({
    httpGet: { path, port: "http" },
    periodSeconds: prose.integer(5, 30),
  });
  const rule = (): object => ({
    apiGroups: [prose.oneOf(["", "apps", `${name}.example.com`])],
    resources: prose.some(1, 5, () => `${prose.noun()}s`),
    verbs: ["get", "list", "watch", "update"].slice(0, prose.integer(2, 4)),
  });
  const sections = features.map((feature, index) => [feature, { enabled: index < 2, ...settingsOf(prose) }]);
  const values = {
    global: { imageRegistry: "" },
    nameOverride: "",
    fullnameOverride: "",
    clusterName: "default",
    commonLabels: {},
    image: { registry: "example.com", repository: `addons/${name}`, tag: "", pullPolicy: "IfNotPresent" },
    imagePullSecrets: [],
    replicaCount: prose.integer(1, 3),
    containerPort: prose.integer(8000, 9999),
    extraArgs: prose.some(1, 4, () => `--${prose.noun()}=${prose.noun()}`),
    env: [{ name: "INSTANCE", value: tpl ? "{{ .Release.Name }}.{{ .Release.Namespace }}" : name }],
    podAnnotations: {},
    podLabels: {},
    podSecurityContext: { runAsNonRoot: true, seccompProfile: { type: "RuntimeDefault" } },
    securityContext: { readOnlyRootFilesystem: true, capabilities: { drop: ["ALL"] } },
    resources: { requests: { cpu: `${prose.integer(1, 9)}0m`, memory: "64Mi" }, limits: { memory: "256Mi" } },
    livenessProbe: probe("/healthz"),
    readinessProbe: probe("/readyz"),
    priorityClassName: "",
    nodeSelector: { "kubernetes.io/os": "linux" },
    tolerations: [],
    affinity: {},
    topologySpreadConstraints: [],
    volumes: [{ name: "scratch", emptyDir: { medium: "Memory" } }],
    volumeMounts: [{ name: "scratch", mountPath: "/tmp" }],
    serviceAccount: { enabled: parts.includes("serviceAccount"), name: "", annotations: {} },
    rbac: { enabled: parts.includes("rbac"), rules: prose.some(3, 12, rule) },
    service: { enabled: parts.includes("service"), type: "ClusterIP", port: 80, annotations: {} },
    config: {
      enabled: parts.includes("config"),
      settings: Object.fromEntries(prose.some(2, 5, () => [prose.noun(), settingsOf(prose)])),
    },
    podDisruptionBudget: { enabled: parts.includes("podDisruptionBudget"), maxUnavailable: 1 },
    ...(parts.includes("auth") && { auth: { password: "not a real password" } }),
    autoscaling: { enabled: false, minReplicas: 1, maxReplicas: 5, metrics: [] },
    ingress: { enabled: false, className: "", annotations: {}, hosts: [], tls: [] },
    networkPolicy: { enabled: false, ingress: [], egress: [] },
    extraObjects: [],
    ...Object.fromEntries(sections),
  };
  return commented(prose, dumpYaml(values));
}
