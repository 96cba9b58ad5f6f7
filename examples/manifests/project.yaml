# A project limits what its Applications may deploy, and where. Every Application names one.
# The chart creates a project called "default", which allows everything.
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata:
  name: shop
  # Flotilla reads projects and Secrets only in its own namespace on the hub.
  namespace: argocd
spec:
  description: The online shop
  # The repositories that its apps may read.
  sourceRepos:
    - https://git.example.com/shop/*
  # The clusters and namespaces that its apps may deploy to. Both fields take patterns.
  destinations:
    - name: "*"
      namespace: shop
  # Cluster-scoped kinds are refused unless they are listed here. CreateNamespace=true needs this entry.
  clusterResourceWhitelist:
    - group: ""
      kind: Namespace
  # Namespaced kinds are allowed unless they are listed here.
  namespaceResourceBlacklist:
    - group: ""
      kind: ResourceQuota
