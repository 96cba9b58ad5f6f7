{{/* (list $ COMPONENT VALUES): what every pod's spec has, NATS's and Redis's included. */}}
{{- define "flotilla.podBasics" -}}
{{- $ := first . -}}
{{- $selector := include "flotilla.selector" (initial .) | fromYaml -}}
{{- /* Service links would define FLOTILLA_* variables, which the services read as flags. */ -}}
enableServiceLinks: false
securityContext: {{ mergeOverwrite (deepCopy ($.Values.podSecurityContext | default dict)) ((last .).podSecurityContext | default dict) | toJson }}
{{- with $.Values.imagePullSecrets }}
imagePullSecrets: {{ toJson . }}
{{- end }}
{{- range $key, $value := pick (last .) "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
{{- if $value }}
{{ $key }}: {{ toJson $value }}
{{- end }}
{{- end }}
{{- $component := index . 1 }}
{{- with (last .).topologySpreadConstraints }}
topologySpreadConstraints: {{ toJson . }}
{{- else }}
topologySpreadConstraints:
{{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
  - topologyKey: {{ . }}
    maxSkew: 1
    {{- if and (eq $component "nats") (eq . "kubernetes.io/hostname") }}
    {{- /* Losing a node with two of three servers stops deploying. Unlike anti-affinity, this allows a cluster of one node. */}}
    whenUnsatisfiable: DoNotSchedule
    nodeTaintsPolicy: Honor
    {{- else }}
    whenUnsatisfiable: ScheduleAnyway
    {{- end }}
    {{- if has $component (list "coordinator" "repo-server") }}
    {{- /* Otherwise a rolling update spreads the new pods around the old ones, and can leave them on one node. */}}
    matchLabelKeys: [pod-template-hash]
    {{- end }}
    labelSelector:
      matchLabels: {{ toJson $selector }}
{{- end }}
{{- end }}
{{- end -}}

{{- define "flotilla.image" -}}
{{- $image := .Values.image -}}
{{- $reference := printf "%s:%s" $image.repository ($image.tag | default .Chart.AppVersion) -}}
image: {{ list $reference $image.digest | compact | join "@" | quote }}
imagePullPolicy: {{ $image.pullPolicy }}
{{- end -}}

{{/* A size such as 1.5Gi, in whole MiB. */}}
{{- define "flotilla.mebibytes" -}}
{{- $unit := regexFind "[KMGT]i?$" . -}}
{{- $bytes := dict "K" 1e3 "M" 1e6 "G" 1e9 "T" 1e12 "Ki" 1024 "Mi" 1048576 "Gi" 1073741824 "Ti" 1099511627776 -}}
{{- divf (mulf (trimSuffix $unit .) (get $bytes $unit)) 1048576 | ceil | int64 -}}
{{- end -}}

{{/* (list RESOURCES MIB): the resources with a request for that much disk, unless they already speak of disk. */}}
{{- define "flotilla.withDisk" -}}
{{- $resources := first . | default dict | deepCopy -}}
{{- $requests := $resources.requests | default dict -}}
{{- if not (or (hasKey $requests "ephemeral-storage") (hasKey ($resources.limits | default dict) "ephemeral-storage")) -}}
{{- $_ := set $resources "requests" (set $requests "ephemeral-storage" (printf "%dMi" (last . | int64))) -}}
{{- end -}}
{{- toYaml $resources -}}
{{- end -}}

{{- define "flotilla.containerSecurity" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
{{- end -}}

{{/*
The pod template of a Flotilla service. It takes a dict of root, component, values, args (a list),
graceSeconds, lingerSeconds (optional), and usesHub: whether it gets a token and an identity in the fleet.
*/}}
{{- define "flotilla.servicePod" -}}
{{- $ := .root -}}
{{- $tlsServers := include "flotilla.tlsServers" $ | fromYaml -}}
{{- $labels := include "flotilla.selector" (list $ .component) | fromYaml -}}
{{- /* By this label, the gate of the NATS pods tells these pods from those that have only the shared token. */ -}}
{{- $_ := set $labels "flotilla/nats-users" "true" -}}
metadata:
  labels:
    {{- merge $labels .values.podLabels (dict "app.kubernetes.io/name" $.Values.podNameLabel) | toYaml | nindent 4 }}
  {{- with .values.podAnnotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  serviceAccountName: {{ include "flotilla.name" $ }}-{{ .component }}
  automountServiceAccountToken: {{ .usesHub }}
  terminationGracePeriodSeconds: {{ add .graceSeconds (.lingerSeconds | default 0) }}
  {{- include "flotilla.podBasics" (list $ .component .values) | nindent 2 }}
  {{- with .values.initContainers }}
  initContainers: {{ toJson . }}
  {{- end }}
  containers:
    - name: {{ .component }}
      {{- include "flotilla.image" $ | nindent 6 }}
      args:
        - {{ .component }}
        - --listen={{ if $.Values.ipv6 }}[::]{{ else }}0.0.0.0{{ end }}:8082
        - --log-level={{ $.Values.logLevel }}
        - --shutdown-timeout={{ sub .graceSeconds 5 }}s
        {{- if .usesHub }}
        - --namespace={{ $.Release.Namespace }}
        {{- end }}
        {{- include "flotilla.connectionArgs" $ | trim | nindent 8 }}
        {{- range concat .args .values.extraArgs }}
        - {{ quote . }}
        {{- end }}
      env:
        - { name: HOME, value: /tmp }
        {{- if .usesHub }}
        - name: FLOTILLA_ID
          valueFrom:
            fieldRef: { fieldPath: metadata.name }
        {{- else }}
        {{- include "flotilla.secretEnv" (list "FLOTILLA_RENDER_CACHE_KEY" (include "flotilla.credentials" $) "render-cache-key" false) | nindent 8 }}
        {{- end }}
        {{- include "flotilla.connectionEnv" (list $ .component) | trim | nindent 8 }}
        {{- range .values.extraEnv }}
        - {{ toJson . }}
        {{- end }}
      ports:
        - { name: http, containerPort: 8082 }
      startupProbe:
        httpGet: { path: /healthz, port: http }
        periodSeconds: 2
        failureThreshold: 60
      livenessProbe:
        httpGet: { path: /healthz, port: http }
        periodSeconds: 10
        timeoutSeconds: 5
        failureThreshold: 3
        # A process that hangs cannot drain, so it does not get the time for that.
        terminationGracePeriodSeconds: 10
      readinessProbe:
        httpGet: { path: /readyz, port: http }
        periodSeconds: 5
        timeoutSeconds: 5
      {{- with .lingerSeconds }}
      # Requests still arrive until every node has dropped this pod from its Service.
      lifecycle:
        preStop:
          exec: { command: [sleep, {{ quote . }}] }
      {{- end }}
      resources: {{ toJson .values.resources }}
      {{- include "flotilla.containerSecurity" . | nindent 6 }}
      volumeMounts:
        - { name: tmp, mountPath: /tmp }
        {{- range $server, $_ := $tlsServers }}
        - { name: {{ $server }}-tls, mountPath: /etc/flotilla/{{ $server }}, readOnly: true }
        {{- end }}
        {{- range .values.extraVolumeMounts }}
        - {{ toJson . }}
        {{- end }}
    {{- range .values.extraContainers }}
    - {{ toJson . }}
    {{- end }}
  volumes:
    - { name: tmp, emptyDir: {} }
    {{- range $server, $external := $tlsServers }}
    - { name: {{ $server }}-tls, secret: { secretName: {{ quote $external.tlsSecret }} } }
    {{- end }}
    {{- range .values.extraVolumes }}
    - {{ toJson . }}
    {{- end }}
{{- end -}}

{{/* (list $ COMPONENT): a headless Service, through which Prometheus finds pods that are not ready too. */}}
{{- define "flotilla.headlessService" -}}
apiVersion: v1
kind: Service
metadata:
  {{- include "flotilla.metadata" . | nindent 2 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    {{- include "flotilla.selector" . | nindent 4 }}
  ports:
    - { name: http, port: 8082, targetPort: http }
{{- end -}}
