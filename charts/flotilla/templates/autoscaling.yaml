{{- define "flotilla.scaleBehavior" -}}
behavior:
  scaleUp:
    stabilizationWindowSeconds: 60
    policies:
      - { type: Pods, value: 2, periodSeconds: 60 }
  # One at a time, so that a draining shard hands its clusters to shards that stay.
  scaleDown:
    stabilizationWindowSeconds: {{ .scaleDownSeconds }}
    policies:
      - { type: Pods, value: 1, periodSeconds: {{ .scaleDownSeconds }} }
{{- end -}}

{{- $scaling := .Values.shard.autoscaling -}}
{{- $name := printf "%s-shard" (include "flotilla.name" .) -}}
{{- if and (ne $scaling.mode "none") (gt (int $scaling.minReplicas) (int $scaling.maxReplicas)) }}
{{- fail "shard.autoscaling.minReplicas is above maxReplicas" }}
{{- end }}
{{- if eq $scaling.mode "hpa" }}
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "flotilla.metadata" (list . "shard") | nindent 2 }}
  annotations:
    # On a change to keda, Helm makes the ScaledObject before it deletes this, and KEDA would refuse it.
    validations.keda.sh/hpa-ownership: "false"
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: StatefulSet, name: {{ $name }} }
  minReplicas: {{ $scaling.minReplicas }}
  maxReplicas: {{ $scaling.maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: {{ $scaling.hpa.targetCPUUtilization }} }
    {{- range $scaling.hpa.extraMetrics }}
    - {{ toJson . }}
    {{- end }}
  {{- include "flotilla.scaleBehavior" $scaling | nindent 2 }}
{{- else if eq $scaling.mode "keda" }}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  {{- include "flotilla.metadata" (list . "shard") | nindent 2 }}
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: StatefulSet, name: {{ $name }} }
  minReplicaCount: {{ $scaling.minReplicas }}
  maxReplicaCount: {{ $scaling.maxReplicas }}
  advanced:
    horizontalPodAutoscalerConfig:
      {{- include "flotilla.scaleBehavior" $scaling | nindent 6 }}
  triggers:
    {{- $keda := $scaling.keda }}
    {{- $thresholds := list (list "flotilla_queue_depth" (int $keda.queueDepthPerShard)) }}
    {{- with $keda.memoryShare }}{{ $thresholds = append $thresholds (list "flotilla_memory_pressure_ratio" .) }}{{ end }}
    {{- range $thresholds }}
    - type: prometheus
      metricType: AverageValue
      metadata:
        serverAddress: {{ required "shard.autoscaling.keda.prometheusURL is required for mode keda" $keda.prometheusURL | quote }}
        {{- $series := printf "%s{namespace=%q}" (first .) $.Release.Namespace }}
        # The `and` drops a dead shard at its first failed scrape. The average alone would count it for two more minutes.
        query: sum(max by (pod) (avg_over_time({{ $series }}[2m]) and {{ $series }}))
        threshold: {{ last . | quote }}
        # No data is a fault of the monitoring, not an empty queue, and must not scale the fleet in.
        ignoreNullValues: "false"
        {{- with $keda.authModes }}
        authModes: {{ quote . }}
        {{- end }}
      {{- with $keda.authenticationRef }}
      authenticationRef: {{ toJson . }}
      {{- end }}
    {{- end }}
{{- end }}
