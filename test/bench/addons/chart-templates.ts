import type { ChartShape } from "./chart-catalog.ts";

const RBAC = "rbac.authorization.k8s.io";

/** The helpers that every chart has. */
export function namingHelpers({ name }: ChartShape): string {
  return `{{- define "${name}.name" -}}
{{- default .Chart.Name .Values.nameOverride | trunc 63 | trimSuffix "-" -}}
{{- end -}}

{{/* A release that is named after the chart does not repeat the name. */}}
{{- define "${name}.fullname" -}}
{{- $name := include "${name}.name" . -}}
{{- $joined := contains $name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name $name) -}}
{{- default $joined .Values.fullnameOverride | trunc 63 | trimSuffix "-" -}}
{{- end -}}

{{- define "${name}.selectorLabels" -}}
app.kubernetes.io/name: {{ include "${name}.name" . }}
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end -}}

{{- define "${name}.labels" -}}
{{ include "${name}.selectorLabels" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- with .Values.commonLabels }}
{{ toYaml . }}
{{- end }}
{{- end -}}

{{- define "${name}.serviceAccountName" -}}
{{- .Values.serviceAccount.name | default (ternary (include "${name}.fullname" .) "default" .Values.serviceAccount.enabled) -}}
{{- end -}}

{{- define "${name}.image" -}}
{{- $registry := .Values.global.imageRegistry | default .Values.image.registry -}}
{{- printf "%s/%s:%s" $registry .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) -}}
{{- end -}}
`;
}

/** The pipeline that prints `.` as YAML, in the chart's own manner. */
function printer({ library, tpl }: ChartShape): string {
  if (library) return `include "common.render" (dict "value" . "context" $)`;
  return tpl ? "tpl (toYaml .) $" : "toYaml .";
}

/** A field that is left out where its value is empty. */
function optional(pipeline: string, indent: number, field: string, value = field): string {
  const lines = [
    `{{- with .Values.${value} }}`,
    `${field}:`,
    `  {{- ${pipeline} | nindent ${indent + 2} }}`,
    "{{- end }}",
  ];
  return lines.map((line) => " ".repeat(indent) + line).join("\n");
}

function headOf({ name }: ChartShape, apiVersion: string, kind: string): string {
  return `apiVersion: ${apiVersion}
kind: ${kind}
metadata:
  name: {{ include "${name}.fullname" . }}${kind.startsWith("Cluster") ? "" : "\n  namespace: {{ .Release.Namespace }}"}
  labels:
    {{- include "${name}.labels" . | nindent 4 }}`;
}

function workloadOf(shape: ChartShape, features: readonly string[]): string {
  const { name, workload, checksum } = shape;
  const print = printer(shape);
  const flags = features.map(
    (feature, index) => `            {{- if .Values.${feature}.enabled }}
            - --${feature}={{ include "${name}.setting${index}" . }}
            {{- range $key, $value := omit .Values.${feature} "enabled" }}
            - {{ printf "--${feature}.%s=%v" (kebabcase $key) $value | quote }}
            {{- end }}
            {{- end }}`,
  );
  const sum = `\n        checksum/config: {{ include (print $.Template.BasePath "/configmap.yaml") . | sha256sum }}`;
  return `${headOf(shape, "apps/v1", workload)}
spec:${workload === "Deployment" ? "\n  replicas: {{ .Values.replicaCount }}" : ""}
  selector:
    matchLabels:
      {{- include "${name}.selectorLabels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "${name}.labels" . | nindent 8 }}
        {{- with .Values.podLabels }}
        {{- ${print} | nindent 8 }}
        {{- end }}
      annotations:${checksum ? sum : ""}
        {{- with .Values.podAnnotations }}
        {{- ${print} | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ include "${name}.serviceAccountName" . }}
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ . | quote }}
      {{- end }}
${optional("toYaml .", 6, "securityContext", "podSecurityContext")}
      containers:
        - name: {{ .Chart.Name }}
          image: {{ include "${name}.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - --cluster={{ required "clusterName is required" .Values.clusterName }}
${flags.join("\n")}
            {{- with .Values.extraArgs }}
            {{- ${print} | nindent 12 }}
            {{- end }}
          ports:
            - name: http
              containerPort: {{ .Values.containerPort }}
              protocol: TCP
${["env", "volumeMounts"].map((field) => optional(print, 10, field)).join("\n")}
${["securityContext", "livenessProbe", "readinessProbe", "resources"].map((field) => optional("toYaml .", 10, field)).join("\n")}
${["imagePullSecrets", "nodeSelector", "tolerations", "affinity", "topologySpreadConstraints", "volumes"].map((field) => optional(print, 6, field)).join("\n")}
`;
}

function secretOf(shape: ChartShape): string {
  return `${headOf(shape, "v1", "Secret")}
type: Opaque
data:
  password: {{ include "common.password" (dict "given" .Values.auth.password "secret" .Release.Name "key" "password" "context" $) }}
`;
}

/** The files of a chart's `templates` folder, apart from its helpers. */
export function chartTemplates(shape: ChartShape, features: readonly string[]): Record<string, string> {
  const { name } = shape;
  const print = printer(shape);
  const fullname = `{{ include "${name}.fullname" . }}`;
  const selector = (indent: number): string =>
    `{{- include "${name}.selectorLabels" . | nindent ${indent} }}`;
  const when = (part: string, apiVersion: string, kind: string, body: string): Record<string, string> => ({
    [`${kind.toLowerCase()}.yaml`]: `{{- if .Values.${part}.enabled }}\n${headOf(shape, apiVersion, kind)}\n${body}\n{{- end }}\n`,
  });
  const annotations = (part: string): string => optional(print, 2, "annotations", `${part}.annotations`);
  return {
    [`${shape.workload.toLowerCase()}.yaml`]: workloadOf(shape, features),
    ...(shape.parts.includes("auth") && { "secret.yaml": secretOf(shape) }),
    ...when("serviceAccount", "v1", "ServiceAccount", annotations("serviceAccount")),
    ...when("rbac", `${RBAC}/v1`, "ClusterRole", optional("toYaml .", 0, "rules", "rbac.rules")),
    ...when(
      "rbac",
      `${RBAC}/v1`,
      "ClusterRoleBinding",
      `roleRef:
  apiGroup: ${RBAC}
  kind: ClusterRole
  name: ${fullname}
subjects:
  - kind: ServiceAccount
    name: {{ include "${name}.serviceAccountName" . }}
    namespace: {{ .Release.Namespace }}`,
    ),
    ...when(
      "service",
      "v1",
      "Service",
      `${annotations("service")}
spec:
  type: {{ .Values.service.type }}
  ports:
    - name: http
      port: {{ .Values.service.port }}
      targetPort: http
      protocol: TCP
  selector:
    ${selector(4)}`,
    ),
    ...when(
      "config",
      "v1",
      "ConfigMap",
      `data:
  settings.yaml: |
    cluster: {{ .Values.clusterName }}
    {{- with .Values.config.settings }}
    {{- ${print} | nindent 4 }}
    {{- end }}`,
    ),
    ...when(
      "podDisruptionBudget",
      "policy/v1",
      "PodDisruptionBudget",
      `spec:
  maxUnavailable: {{ .Values.podDisruptionBudget.maxUnavailable }}
  selector:
    matchLabels:
      ${selector(6)}`,
    ),
    ...when(
      "autoscaling",
      "autoscaling/v2",
      "HorizontalPodAutoscaler",
      `spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: ${shape.workload}
    name: ${fullname}
  minReplicas: {{ .Values.autoscaling.minReplicas }}
  maxReplicas: {{ .Values.autoscaling.maxReplicas }}
${optional(print, 2, "metrics", "autoscaling.metrics")}`,
    ),
    ...when(
      "ingress",
      "networking.k8s.io/v1",
      "Ingress",
      `${annotations("ingress")}
spec:
  ingressClassName: {{ .Values.ingress.className | quote }}
${optional(print, 2, "tls", "ingress.tls")}
  rules:
    {{- range .Values.ingress.hosts }}
    - host: {{ .name | quote }}
      http:
        paths:
          - path: {{ .path | default "/" }}
            pathType: Prefix
            backend:
              service:
                name: {{ include "${name}.fullname" $ }}
                port:
                  name: http
    {{- end }}`,
    ),
    ...when(
      "networkPolicy",
      "networking.k8s.io/v1",
      "NetworkPolicy",
      `spec:
  podSelector:
    matchLabels:
      ${selector(6)}
${["ingress", "egress"].map((field) => optional(print, 2, field, `networkPolicy.${field}`)).join("\n")}`,
    ),
    "extra-objects.yaml": `{{- range .Values.extraObjects }}\n---\n{{ ${print} }}\n{{- end }}\n`,
    "NOTES.txt": `${fullname} {{ .Chart.AppVersion }} is installed in {{ .Release.Namespace }}.\n`,
  };
}
