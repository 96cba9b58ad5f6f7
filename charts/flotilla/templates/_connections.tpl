{{/* (list VARIABLE SECRET KEY OPTIONAL) */}}
{{- define "flotilla.secretEnv" -}}
- name: {{ index . 0 }}
  valueFrom:
    secretKeyRef: { name: {{ index . 1 | quote }}, key: {{ index . 2 | quote }}, optional: {{ index . 3 }} }
{{- end -}}

{{/* How every service reaches NATS and Redis. */}}
{{- define "flotilla.connectionArgs" -}}
{{- $nats := .Values.nats -}}
{{- $redis := .Values.redis -}}
{{- if $nats.bundled }}
{{- $urls := list }}
{{- range include "flotilla.natsHosts" . | trim | splitList " " }}{{ $urls = append $urls (printf "nats://%s:4222" .) }}{{ end }}
- --nats={{ join "," $urls }}
{{- else }}
- {{ printf "--nats=%s" (required "nats.external.url is required when nats.bundled is false" $nats.external.url) | quote }}
{{- end }}
{{- if $redis.bundled }}
- --redis=redis://{{ include "flotilla.name" . }}-redis:6379
{{- else if $redis.external.sentinels }}
- {{ printf "--redis-sentinels=%s" (join "," $redis.external.sentinels) | quote }}
- {{ printf "--redis-sentinel-master=%s" $redis.external.sentinelMaster | quote }}
{{- else }}
- {{ printf "--redis=%s" (required "redis.external.url or sentinels is required when redis.bundled is false" $redis.external.url) | quote }}
{{- end }}
{{- range $server, $external := include "flotilla.tlsServers" . | fromYaml }}
- --{{ $server }}-ca-file=/etc/flotilla/{{ $server }}/ca.crt
{{- if $external.clientCertificate }}
- --{{ $server }}-cert-file=/etc/flotilla/{{ $server }}/tls.crt
- --{{ $server }}-key-file=/etc/flotilla/{{ $server }}/tls.key
{{- end }}
{{- end }}
{{- end -}}

{{/* (list $ COMPONENT) */}}
{{- define "flotilla.connectionEnv" -}}
{{- $ := first . -}}
{{- $role := last . -}}
{{- $generated := include "flotilla.credentials" $ -}}
{{- if $.Values.nats.bundled }}
- { name: FLOTILLA_NATS_USER, value: {{ $role }} }
{{ include "flotilla.natsPasswordEnv" (list $ $role "FLOTILLA_NATS_PASSWORD" "") }}
{{- /* Only a server of release 0.1.0 reads the token, during an upgrade or a rollback. It grants everything there. */}}
{{- if ne $role "repo-server" }}
{{ include "flotilla.secretEnv" (list "FLOTILLA_NATS_TOKEN" $generated "nats-token" false) }}
{{- end }}
{{- else }}
{{- $external := $.Values.nats.external }}
{{- $own := get ($external.authSecrets | default dict) (ternary "repoServer" $role (eq $role "repo-server")) }}
{{- with $secret := $own | default $external.authSecret }}
{{- range list "token" "user" "password" }}
{{ include "flotilla.secretEnv" (list (printf "FLOTILLA_NATS_%s" (upper .)) $secret . true) }}
{{- end }}
{{- end }}
{{- end }}
{{- if $.Values.redis.bundled }}
{{ include "flotilla.secretEnv" (list "FLOTILLA_REDIS_PASSWORD" $generated "redis-password" false) }}
{{- else if $.Values.redis.external.passwordSecret }}
{{ include "flotilla.secretEnv" (list "FLOTILLA_REDIS_PASSWORD" $.Values.redis.external.passwordSecret $.Values.redis.external.passwordKey false) }}
{{- end }}
{{- end -}}

{{/* A map from nats and redis to their `external` values, for those that have a TLS Secret. */}}
{{- define "flotilla.tlsServers" -}}
{{- range $server, $values := pick .Values "nats" "redis" }}
{{- if and (not $values.bundled) $values.external.tlsSecret }}
{{ $server }}: {{ toJson $values.external }}
{{- end }}
{{- end }}
{{- end -}}
