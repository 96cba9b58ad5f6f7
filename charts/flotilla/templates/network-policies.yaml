{{- if .Values.networkPolicy.enabled }}
{{- $fleet := list (dict "podSelector" (dict "matchLabels" (include "flotilla.releaseSelector" . | fromYaml))) }}
{{- $natsPeers := list (dict "podSelector" (dict "matchLabels" (include "flotilla.selector" (list . "nats") | fromYaml))) }}
{{- $metrics := dict "8082" .Values.networkPolicy.metricsFrom }}
{{- $policies := dict "coordinator" (dict "8082" .Values.networkPolicy.coordinatorFrom) "shard" $metrics "repo-server" $metrics }}
{{- if .Values.nats.bundled }}{{ $_ := set $policies "nats" (dict "4222" $fleet "6222" $natsPeers) }}{{ end }}
{{- if .Values.redis.bundled }}{{ $_ := set $policies "redis" (dict "6379" $fleet) }}{{ end }}
{{- range $component, $peersByPort := $policies }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "flotilla.metadata" (list $ $component) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "flotilla.selector" (list $ $component) | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    {{- range $port, $peers := $peersByPort }}
    - ports:
        - { port: {{ $port }}, protocol: TCP }
      {{- with $peers }}
      from: {{ toJson . }}
      {{- end }}
    {{- end }}
{{- end }}
{{- end }}
