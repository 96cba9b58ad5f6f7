{{/* (list $ SUFFIX KEYS ANNOTATIONS): a Secret of random values, each of which an upgrade keeps. */}}
{{- define "flotilla.generatedSecret" -}}
{{- $ := first . -}}
{{- $metadata := include "flotilla.metadata" (slice . 0 2) -}}
{{- $kept := (lookup "v1" "Secret" $.Release.Namespace (fromYaml $metadata).name).data | default dict }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- $metadata | nindent 2 }}
  {{- with last . }}
  annotations: {{ toJson . }}
  {{- end }}
data:
  {{- range index . 2 }}
  {{ . }}: {{ get $kept . | default (randAlphaNum 43 | b64enc) | quote }}
  {{- end }}
{{- end -}}

{{- if not .Values.credentials.existingSecret }}
{{ include "flotilla.generatedSecret" (list . "credentials" (list "nats-token" "redis-password" "render-cache-key") dict) }}
{{- if and .Values.nats.bundled (not .Values.credentials.existingNatsSecret) }}
{{- /* A rollback to a chart without this Secret must leave it, because pods use it until they are replaced. */}}
{{ include "flotilla.generatedSecret" (list . "nats-users" (list "coordinator" "shard" "repo-server") (dict "helm.sh/resource-policy" "keep")) }}
{{- end }}
{{- end }}
