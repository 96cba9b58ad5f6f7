{{- $isServed := .Capabilities.APIVersions.Has "argoproj.io/v1alpha1/AppProject" }}
{{- $exists := and $isServed (lookup "argoproj.io/v1alpha1" "AppProject" .Release.Namespace "default") }}
{{- if and .Values.defaultProject.create (not $exists) }}
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata:
  name: default
  namespace: {{ .Release.Namespace | quote }}
  annotations:
    # It leaves the release at the next upgrade, and from then on is the user's.
    helm.sh/resource-policy: keep
spec:
  sourceRepos: ["*"]
  destinations:
    - { server: "*", namespace: "*" }
  clusterResourceWhitelist:
    - { group: "*", kind: "*" }
{{- end }}
