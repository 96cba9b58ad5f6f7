{{- $values := include "flotilla.repoServerValues" . | fromYaml -}}
{{- $self := list . "repo-server" -}}
{{- $args := list (printf "--max-disk-size=%s" $values.maxDiskSize) (printf "--render-parallelism=%d" (int $values.renderParallelism)) -}}
{{- with $values.memoryBudget }}{{ $args = append $args (printf "--memory-budget=%s" .) }}{{ end -}}
{{- if eq (toString $values.helmVersion) "4" }}{{ $args = append $args "--helm-version=4" }}{{ end -}}
{{- if ($values.argoApi).enabled -}}
{{- range $key, $items := include "flotilla.argoApiPod" . | fromYaml }}{{ $_ := set $values $key (concat $items (get $values $key | default list)) }}{{ end -}}
{{- end -}}
{{- /* Besides the cache, each running render unpacks up to 256Mi, and a fetch under way is not yet counted. */ -}}
{{- $disk := add (include "flotilla.mebibytes" $values.maxDiskSize) (mul 256 (int $values.renderParallelism)) 512 -}}
{{- $_ := set $values "resources" (include "flotilla.withDisk" (list $values.resources $disk) | fromYaml) -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "flotilla.metadata" $self | nindent 2 }}
spec:
  replicas: {{ $values.replicas }}
  selector:
    matchLabels:
      {{- include "flotilla.selector" $self | nindent 6 }}
  template:
    {{- include "flotilla.servicePod" (dict "root" . "component" "repo-server" "values" $values "args" $args "graceSeconds" 30 "usesHub" false) | nindent 4 }}
---
{{ include "flotilla.headlessService" $self }}
