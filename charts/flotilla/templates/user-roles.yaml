# Roles to bind people to, for the dashboard, the API and the CLI. The chart binds nobody.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "flotilla.metadata" (list . "viewer") | nindent 2 }}
rules:
  - { apiGroups: [argoproj.io], resources: [applications, applicationsets], verbs: [get, list, watch] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "flotilla.metadata" (list . "operator") | nindent 2 }}
rules:
  - { apiGroups: [argoproj.io], resources: [applications, applicationsets], verbs: [get, list, watch, patch] }
  - { apiGroups: [flotilla], resources: [fleet], verbs: [update] }
