{{- if .Values.redis.bundled }}
{{- $self := list . "redis" }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "flotilla.metadata" $self | nindent 2 }}
spec:
  replicas: 1
  # Two at once would each hold half of the values.
  strategy: { type: Recreate }
  selector:
    matchLabels:
      {{- include "flotilla.selector" $self | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "flotilla.selector" $self | nindent 8 }}
      {{- with .Values.redis.podAnnotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      automountServiceAccountToken: false
      {{- include "flotilla.podBasics" (append $self .Values.redis) | nindent 6 }}
      containers:
        - name: redis
          image: {{ .Values.redis.image | quote }}
          # The configuration comes by standard input, to keep the password off the command line.
          command:
            - sh
            - -c
            - |
              exec redis-server - <<END
              bind 0.0.0.0{{ if .Values.ipv6 }} ::{{ end }}
              port 6379
              requirepass "$REDIS_PASSWORD"
              save ""
              maxmemory {{ .Values.redis.maxMemory }}
              maxmemory-policy allkeys-lru
              END
          env:
            {{- include "flotilla.secretEnv" (list "REDIS_PASSWORD" (include "flotilla.credentials" .) "redis-password" false) | nindent 12 }}
          ports:
            - { name: redis, containerPort: 6379 }
          livenessProbe:
            tcpSocket: { port: redis }
            initialDelaySeconds: 10
          readinessProbe:
            tcpSocket: { port: redis }
            periodSeconds: 5
          resources: {{ toJson .Values.redis.resources }}
          {{- include "flotilla.containerSecurity" . | nindent 10 }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "flotilla.metadata" $self | nindent 2 }}
spec:
  selector:
    {{- include "flotilla.selector" $self | nindent 4 }}
  ports:
    - { name: redis, port: 6379, appProtocol: tcp }
{{- end }}
