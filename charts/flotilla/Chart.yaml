apiVersion: v2
name: flotilla
description: A sharded GitOps controller fleet for Kubernetes, compatible with Argo CD resources
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.27.0-0"
keywords: [gitops, argo-cd, multi-cluster]
