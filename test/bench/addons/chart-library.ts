import { dumpYaml } from "@flotilla/yaml";
import type { Prose } from "./prose.ts";

const VALUES = `{{/* Renders a value that may hold a template. */}}
{{- define "common.render" -}}
{{- $text := typeIs "string" .value | ternary .value (toYaml .value) -}}
{{- if contains "{{" $text -}}
{{- tpl $text .context -}}
{{- else -}}
{{- $text -}}
{{- end -}}
{{- end -}}
`;

const SECRETS = `{{/* The given password, else the one in the cluster, else a new one. */}}
{{- define "common.password" -}}
{{- $found := (lookup "v1" "Secret" .context.Release.Namespace .secret).data -}}
{{- if .given -}}
{{- .given | b64enc -}}
{{- else if $found -}}
{{- index $found .key -}}
{{- else -}}
{{- randAlphaNum (.length | default 16) | shuffle | b64enc -}}
{{- end -}}
{{- end -}}

{{/* A certificate from a new authority. */}}
{{- define "common.certificate" -}}
{{- $certificate := genSignedCert .name nil (list .name) 365 (genCA "authority" 365) -}}
tls.crt: {{ $certificate.Cert | b64enc }}
tls.key: {{ $certificate.Key | b64enc }}
{{- end -}}
`;

/** A helper that picks a setting from the chart's values or the global ones. */
export function settingHelper(prose: Prose, name: string): string {
  const field = prose.field();
  return `{{/*
${prose.paragraph(1, 3)}
*/}}
{{- define "${name}" -}}
{{- $global := .Values.global | default dict -}}
{{- if and (hasKey $global "${field}") (semverCompare ">=1.${prose.integer(19, 30)}-0" .Capabilities.KubeVersion.Version) -}}
{{- get $global "${field}" | toString | trunc 63 | trimSuffix "-" -}}
{{- else if .Values.${field} -}}
{{- printf "%s-%s" .Release.Name .Values.${field} | lower -}}
{{- else -}}
{{- print "${prose.noun()}" -}}
{{- end -}}
{{- end -}}
`;
}

/** A library chart of some hundred helpers, of which a chart uses few. Two of them make random values. */
export function libraryChart(prose: Prose): Record<string, string> {
  const topics = [
    "affinities",
    "capabilities",
    "images",
    "ingress",
    "labels",
    "names",
    "resources",
    "storage",
  ];
  const helpers = topics.map((topic) => [
    `templates/_${topic}.tpl`,
    prose.some(8, 16, (index) => settingHelper(prose, `common.${topic}.setting${index}`)).join("\n"),
  ]);
  return {
    "Chart.yaml": dumpYaml({ apiVersion: "v2", name: "common", type: "library", version: "2.0.0" }),
    "values.yaml": "exampleValue: common\n",
    "templates/_values.tpl": VALUES,
    "templates/_secrets.tpl": SECRETS,
    ...Object.fromEntries(helpers),
  };
}
