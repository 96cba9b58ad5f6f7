{{/* (list $ KIND COMPONENT SUFFIX RULES): a Role or ClusterRole, bound to a component's account. */}}
{{- define "flotilla.grant" -}}
{{- $ := index . 0 -}}
{{- $kind := index . 1 -}}
{{- $account := printf "%s-%s" (include "flotilla.name" $) (index . 2) -}}
{{- $metadata := include "flotilla.metadata" (list $ (index . 2)) | fromYaml -}}
{{- if eq $kind "ClusterRole" -}}
{{- $_ := set (unset $metadata "namespace") "name" (printf "%s:%s:%s" $account $.Release.Namespace (index . 3)) -}}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  {{- toYaml $metadata | nindent 2 }}
rules:
  {{- index . 4 | trim | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- toYaml $metadata | nindent 2 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $metadata.name | quote }} }
subjects:
  - { kind: ServiceAccount, name: {{ $account }}, namespace: {{ $.Release.Namespace | quote }} }
{{- end -}}

{{/*
The value of application.namespaces that the services will read. Where there is one, they watch
Applications across the hub, and would serve none at all without the right to.
*/}}
{{- define "flotilla.otherNamespaces" -}}
{{- $argo := (lookup "v1" "ConfigMap" .Release.Namespace "argocd-cmd-params-cm").data | default dict -}}
{{- $key := "application.namespaces" -}}
{{- $extra := .Values.settings.extra -}}
{{- join "," .Values.settings.applicationNamespaces | default (get (ternary $extra $argo (hasKey $extra $key)) $key) | toString | trim -}}
{{- end -}}

{{- define "flotilla.rules.hub" }}
- { apiGroups: [""], resources: [configmaps, secrets], verbs: [get, list, watch] }
- { apiGroups: [argoproj.io], resources: [appprojects], verbs: [get, list, watch] }
# To see whether Argo CD's controllers are running.
- { apiGroups: [apps], resources: [deployments, statefulsets], verbs: [list, watch] }
{{- end -}}

{{- define "flotilla.rules.shardApps" }}
- { apiGroups: [argoproj.io], resources: [applications], verbs: [get, list, watch, patch] }
- { apiGroups: [""], resources: [events], verbs: [create] }
{{- end -}}

{{- define "flotilla.rules.coordinatorApps" }}
- { apiGroups: [argoproj.io], resources: [applications], verbs: [get, list, watch, create, update, patch, delete] }
- { apiGroups: [argoproj.io], resources: [applicationsets], verbs: [get, list, watch, patch] }
- { apiGroups: [argoproj.io], resources: [applicationsets/status, applicationsets/finalizers], verbs: [patch, update] }
- { apiGroups: [""], resources: [events], verbs: [create] }
{{- end -}}

{{- define "flotilla.rules.coordinatorOwn" }}
- { apiGroups: [argoproj.io], resources: [appprojects], verbs: [patch] }
# Kubernetes cannot limit `create` by name.
- { apiGroups: [""], resources: [configmaps], verbs: [create] }
- { apiGroups: [""], resources: [configmaps], resourceNames: [flotilla-fleet, flotilla-appset-deletions], verbs: [patch, update] }
{{- with .Values.coordinator.extraRules }}
{{ toYaml . }}
{{- end }}
{{- end -}}

{{- define "flotilla.rules.reviews" }}
- { apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create] }
- { apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create] }
{{- end -}}

{{/* For the gate of the NATS pods. The names cover the largest cluster that nats.replicas allows. */}}
{{- define "flotilla.rules.natsGate" }}
- { apiGroups: [""], resources: [pods], verbs: [list] }
- apiGroups: [""]
  resources: [pods]
  verbs: [delete]
  resourceNames:
    {{- range until 5 }}
    - {{ include "flotilla.name" $ }}-nats-{{ . }}
    {{- end }}
{{- end -}}

{{- $accounts := dict "coordinator" .Values.coordinator "shard" .Values.shard "repo-server" .Values.repoServer }}
{{- if .Values.nats.bundled }}{{ $_ := set $accounts "nats" dict }}{{ end }}
{{- range $component, $values := $accounts }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "flotilla.metadata" (list $ $component) | nindent 2 }}
  {{- with $values.serviceAccountAnnotations }}
  annotations: {{ toJson . }}
  {{- end }}
automountServiceAccountToken: {{ has $component (list "coordinator" "shard") }}
{{- end }}

{{- $hub := include "flotilla.rules.hub" . }}
{{- $shardApps := include "flotilla.rules.shardApps" . }}
{{- $coordinatorApps := include "flotilla.rules.coordinatorApps" . }}
{{ include "flotilla.grant" (list . "Role" "shard" "" (print $hub $shardApps)) }}
{{ include "flotilla.grant" (list . "Role" "coordinator" "" (print $hub $coordinatorApps (include "flotilla.rules.coordinatorOwn" .))) }}
{{ include "flotilla.grant" (list . "ClusterRole" "coordinator" "reviews" (include "flotilla.rules.reviews" .)) }}
{{- if .Values.nats.bundled }}
{{ include "flotilla.grant" (list . "Role" "nats" "" (include "flotilla.rules.natsGate" .)) }}
{{- end }}
{{- if include "flotilla.otherNamespaces" . }}
{{ include "flotilla.grant" (list . "ClusterRole" "shard" "applications" $shardApps) }}
{{ include "flotilla.grant" (list . "ClusterRole" "coordinator" "applications" $coordinatorApps) }}
{{- end }}
{{- if .Values.inCluster.enabled }}
{{ include "flotilla.grant" (list . "ClusterRole" "shard" "in-cluster" (toYaml .Values.inCluster.rules)) }}
{{- end }}
