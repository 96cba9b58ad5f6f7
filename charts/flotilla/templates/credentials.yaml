{{- if not .Values.credentials.existingSecret }}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace (include "flotilla.credentials" .)).data | default dict }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "flotilla.metadata" (list . "credentials") | nindent 2 }}
data:
  {{- range list "nats-token" "redis-password" "render-cache-key" }}
  {{ . }}: {{ get $kept . | default (randAlphaNum 43 | b64enc) | quote }}
  {{- end }}
{{- end }}
