{{/* (list $ ROLE): the Secret and the key that hold a role's password for the bundled NATS, with a space between. */}}
{{- define "flotilla.natsPassword" -}}
{{- $ := first . -}}
{{- $credentials := $.Values.credentials -}}
{{- if or $credentials.existingNatsSecret (not $credentials.existingSecret) -}}
{{ $credentials.existingNatsSecret | default (printf "%s-nats-users" (include "flotilla.name" $)) }} {{ last . }}
{{- else -}}
{{- /*
A chart that is rendered without a cluster cannot keep generated passwords, so two keys of the user's Secret
serve. The repo-server holds its key anyway, and does not get the other.
*/ -}}
{{ $credentials.existingSecret }} {{ ternary "render-cache-key" "nats-token" (eq (last .) "repo-server") }}
{{- end -}}
{{- end -}}

{{/* (list $ ROLE VARIABLE QUOTE): sets the variable to the role's password, between two of QUOTE. */}}
{{- define "flotilla.natsPasswordEnv" -}}
{{- $source := include "flotilla.natsPassword" (slice . 0 2) | splitList " " -}}
{{- $secret := first $source -}}
{{- $key := last $source -}}
{{- $variable := index . 2 -}}
{{- /* A key that was read from a file ends in a newline, which a service would trim from its password and NATS would not. */ -}}
{{- $edge := ternary "." "" (eq $key "render-cache-key") -}}
{{- $stored := dig "data" $key "" (lookup "v1" "Secret" (first .).Release.Namespace $secret) | b64dec -}}
{{- if regexMatch "'|^\\s|\\s$" (print $edge $stored $edge) -}}
{{- fail (printf "the key %s of the Secret %s is a NATS password, so it must not contain a single quote, or begin or end with white space" $key $secret) -}}
{{- end -}}
{{- if or $edge (last .) -}}
{{ include "flotilla.secretEnv" (list (print "RAW_" $variable) $secret $key false) }}
- { name: {{ $variable }}, value: "{{ last . }}{{ $edge }}$(RAW_{{ $variable }}){{ $edge }}{{ last . }}" }
{{- else -}}
{{ include "flotilla.secretEnv" (list $variable $secret $key false) }}
{{- end -}}
{{- end -}}

{{/* The variables that the server's configuration refers to. NATS parses their values, so each is quoted. */}}
{{- define "flotilla.natsEnv" -}}
- name: POD_NAME
  valueFrom:
    fieldRef: { fieldPath: metadata.name }
- { name: SERVER_NAME, value: '"$(POD_NAME)"' }
{{ include "flotilla.secretEnv" (list "RAW_TOKEN" (include "flotilla.credentials" .) "nats-token" false) }}
- { name: TOKEN, value: '"$(RAW_TOKEN)"' }
{{- range list "coordinator" "shard" "repo-server" }}
{{ include "flotilla.natsPasswordEnv" (list $ . (printf "%s_PASSWORD" (upper . | replace "-" "_")) "'") }}
{{- end }}
{{- /* The gate counts these variables to learn how many servers a pod was made for. */}}
{{- range $index, $host := include "flotilla.natsHosts" . | trim | splitList " " }}
- { name: ROUTE_{{ $index }}, value: '"nats://route:$(RAW_TOKEN)@{{ $host }}:6222"' }
{{- end }}
{{- end -}}

{{- define "flotilla.natsConfig" -}}
server_name: $SERVER_NAME
listen: 0.0.0.0:4222
http: 0.0.0.0:8222
jetstream { store_dir: "/data", max_memory_store: 128MB, max_file_store: 1GB }
{{- /* Without its comments, so that rewording one restarts no server. */}}
{{ regexReplaceAll "(?m)^#.*\n" (.Files.Get "nats-permissions.conf") "" }}
authorization {
  users: [
    { user: coordinator, password: $COORDINATOR_PASSWORD, permissions: $FLOTILLA_COORDINATOR }
    { user: shard, password: $SHARD_PASSWORD, permissions: $FLOTILLA_SHARD }
    { user: repo-server, password: $REPO_SERVER_PASSWORD, permissions: $FLOTILLA_REPO_SERVER }
  ]
}
{{- if gt (int .Values.nats.replicas) 1 }}
cluster {
  name: flotilla
  listen: 0.0.0.0:6222
  no_advertise: true
  {{- /* Servers of release 0.1.0 use this password too, and must join these during an upgrade or a rollback. */}}
  authorization { user: route, password: $TOKEN }
  routes: [
    {{- range until (int .Values.nats.replicas) }}
    $ROUTE_{{ . }}
    {{- end }}
  ]
}
{{- end }}
{{- end -}}
