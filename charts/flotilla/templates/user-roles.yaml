# Roles to bind people to, for the dashboard, the API and the CLI. The chart binds nobody.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "flotilla.metadata" (list . "viewer") | nindent 2 }}
rules:
  - { apiGroups: [argoproj.io], resources: [applications, applicationsets], verbs: [get, list, watch] }
  - { apiGroups: [""], resources: [configmaps], resourceNames: [flotilla-pauses], verbs: [get] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "flotilla.metadata" (list . "operator") | nindent 2 }}
rules:
  - { apiGroups: [argoproj.io], resources: [applications, applicationsets], verbs: [get, list, watch, patch] }
  # `flotilla pause` creates it by server-side apply, for which Kubernetes does check the name.
  - { apiGroups: [""], resources: [configmaps], resourceNames: [flotilla-pauses], verbs: [get, create, patch, delete] }
  - { apiGroups: [argoproj.io], resources: [appprojects], verbs: [list] }
  - { apiGroups: [flotilla], resources: [fleet], verbs: [update] }
