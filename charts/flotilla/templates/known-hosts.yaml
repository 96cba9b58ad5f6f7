{{- with .Values.settings.sshKnownHosts }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-ssh-known-hosts-cm
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "flotilla.labels" (list $ "settings") | nindent 4 }}
data:
  ssh_known_hosts: {{ trimPrefix "\ufeff" . | replace "\r\n" "\n" | toJson }}
{{- end }}
