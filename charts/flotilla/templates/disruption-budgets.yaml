{{- $components := list "coordinator" "shard" "repo-server" -}}
{{- if .Values.nats.bundled }}{{ $components = append $components "nats" }}{{ end -}}
{{- range $components }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "flotilla.metadata" (list $ .) | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "flotilla.selector" (list $ .) | nindent 6 }}
{{- end }}
