{{- if .Values.nats.bundled }}
{{- $self := list . "nats" }}
{{- $name := printf "%s-nats" (include "flotilla.name" .) }}
{{- $config := include "flotilla.natsConfig" . }}
{{- /* Istio's proxy may not be running while the gate calls the API server. */}}
{{- $annotations := dict "traffic.sidecar.istio.io/excludeOutboundPorts" "443" }}
{{- $values := deepCopy .Values.nats }}
{{- $_ := set $values "resources" (include "flotilla.withDisk" (list $values.resources 1024) | fromYaml) }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "flotilla.metadata" $self | nindent 2 }}
data:
  nats.conf: |
    {{- $config | nindent 4 }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "flotilla.metadata" $self | nindent 2 }}
spec:
  replicas: {{ .Values.nats.replicas }}
  serviceName: {{ $name }}
  podManagementPolicy: Parallel
  # A restarted server comes back empty, and needs time to copy the store before the next one goes.
  minReadySeconds: 30
  selector:
    matchLabels:
      {{- include "flotilla.selector" $self | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "flotilla.selector" $self | nindent 8 }}
        flotilla/nats-users: "true"
      annotations:
        {{- merge (dict "flotilla/config-checksum" (sha256sum $config)) (.Values.nats.podAnnotations | default dict) $annotations | toYaml | nindent 8 }}
    spec:
      serviceAccountName: {{ $name }}
      # The API server fills each of these two fields from the other. A rollback to a chart without them must remove both.
      serviceAccount: {{ $name }}
      automountServiceAccountToken: false
      {{- include "flotilla.podBasics" (append $self .Values.nats) | nindent 6 }}
      {{- /* A single server is stopped before its new pod starts, so these could only delay it. */}}
      {{- if gt (int .Values.nats.replicas) 1 }}
      initContainers:
        # A missing image or a password that NATS cannot read stops an upgrade here, while the old servers still run.
        - name: check-config
          image: {{ .Values.nats.image | quote }}
          command: [nats-server, -t, --config, /etc/nats/nats.conf]
          env:
            {{- include "flotilla.natsEnv" . | nindent 12 }}
          resources: {{ toJson .Values.nats.resources }}
          {{- include "flotilla.containerSecurity" . | nindent 10 }}
          volumeMounts:
            - { name: config, mountPath: /etc/nats, readOnly: true }
        # It ends at once, unless older pods still use the shared token or nats.replicas has changed.
        - name: gate
          {{- include "flotilla.image" . | nindent 10 }}
          args:
            - nats-gate
            - --namespace={{ .Release.Namespace }}
            - --release={{ .Release.Name }}
            - --pod=$(POD_NAME)
          env:
            - { name: HOME, value: /tmp }
            - name: POD_NAME
              valueFrom:
                fieldRef: { fieldPath: metadata.name }
          resources:
            requests: { cpu: 25m, memory: 64Mi }
            limits: { memory: 256Mi }
          {{- include "flotilla.containerSecurity" . | nindent 10 }}
          volumeMounts:
            - { name: gate-token, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true }
      {{- end }}
      containers:
        - name: nats
          image: {{ .Values.nats.image | quote }}
          command: [nats-server, --config, /etc/nats/nats.conf]
          env:
            {{- include "flotilla.natsEnv" . | nindent 12 }}
          ports:
            - { name: client, containerPort: 4222 }
            - { name: cluster, containerPort: 6222 }
            - { name: monitor, containerPort: 8222 }
          # Only this check covers the streams, so a server is not ready before it has caught up.
          startupProbe:
            httpGet: { path: /healthz, port: monitor }
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 180
          livenessProbe:
            httpGet: { path: "/healthz?js-enabled-only=true", port: monitor }
            initialDelaySeconds: 10
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: "/healthz?js-server-only=true", port: monitor }
            periodSeconds: 5
            timeoutSeconds: 5
          resources: {{ toJson $values.resources }}
          {{- include "flotilla.containerSecurity" . | nindent 10 }}
          volumeMounts:
            - { name: config, mountPath: /etc/nats, readOnly: true }
            - { name: data, mountPath: /data }
      volumes:
        - { name: config, configMap: { name: {{ $name }} } }
        - { name: data, emptyDir: {} }
        - name: gate-token
          projected:
            sources:
              - serviceAccountToken: { path: token }
              - configMap: { name: kube-root-ca.crt, items: [{ key: ca.crt, path: ca.crt }] }
              - downwardAPI: { items: [{ path: namespace, fieldRef: { fieldPath: metadata.namespace } }] }
---
apiVersion: v1
kind: Service
metadata:
  {{- include "flotilla.metadata" $self | nindent 2 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    {{- include "flotilla.selector" $self | nindent 4 }}
  # A NATS server speaks first, so a service mesh that waits for the client to reveal the protocol would hang.
  ports:
    - { name: client, port: 4222, appProtocol: tcp }
    - { name: cluster, port: 6222, appProtocol: tcp }
{{- end }}
