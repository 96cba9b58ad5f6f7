{{- $service := printf "%s-coordinator" (include "flotilla.name" .) }}
{{- $port := .Values.coordinator.service.port }}
{{- $ingress := .Values.ingress }}
{{- if ($ingress).enabled }}
{{- $host := required "ingress.host is required when ingress.enabled is true" $ingress.host }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "flotilla.metadata" (list . "coordinator") | nindent 2 }}
  {{- with $ingress.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  {{- with $ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  tls:
    - hosts: [{{ quote $host }}]
      {{- with $ingress.tlsSecret }}
      secretName: {{ quote . }}
      {{- end }}
  rules:
    - host: {{ quote $host }}
      http:
        paths:
          {{- range $ingress.paths | default (list "/") }}
          - path: {{ quote . }}
            pathType: Prefix
            backend:
              service: { name: {{ $service }}, port: { number: {{ $port }} } }
          {{- end }}
{{- end }}
{{- $route := .Values.httpRoute }}
{{- if ($route).enabled }}
{{- if not $route.parentRefs }}{{ fail "httpRoute.parentRefs must name a Gateway and its HTTPS listener" }}{{ end }}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  {{- include "flotilla.metadata" (list . "coordinator") | nindent 2 }}
  {{- with $route.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  parentRefs: {{ toJson $route.parentRefs }}
  hostnames: [{{ required "httpRoute.host is required when httpRoute.enabled is true" $route.host | quote }}]
  rules:
    - matches:
        {{- range $route.paths | default (list "/") }}
        - path: { type: PathPrefix, value: {{ quote . }} }
        {{- end }}
      backendRefs:
        - { name: {{ $service }}, port: {{ $port }} }
      # The dashboard's event streams stay open, and a Gateway's default timeout would cut them.
      timeouts: { request: 0s }
{{- end }}
