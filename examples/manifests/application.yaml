# An Application keeps one namespace of one cluster in step with one folder of a repository.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: catalog
  # The Application lives on the hub, wherever it deploys to.
  namespace: argocd
  # With this finalizer, "kubectl delete application" also deletes what the app deployed.
  # Without it, those objects keep running.
  finalizers:
    - resources-finalizer.argocd.argoproj.io
spec:
  # See project.yaml.
  project: shop
  source:
    # A private repository needs credentials: see repository-secret.yaml.
    repoURL: https://git.example.com/shop/deploy.git
    # A branch, a tag or a commit.
    targetRevision: main
    # A folder with a Chart.yaml is rendered by Helm, and one with a kustomization.yaml by Kustomize.
    # Any other is read as plain manifests.
    path: catalog
  destination:
    # A cluster's name: see cluster-secret.yaml. The hub itself is called "in-cluster".
    name: prod-eu
    # The namespace for objects that do not name one.
    namespace: shop
  syncPolicy:
    # Deploy each new commit. Without this block, nothing is deployed until "flotilla app sync catalog".
    automated:
      # Delete objects that have been removed from Git.
      prune: true
      # Undo changes that someone makes in the cluster.
      selfHeal: true
    syncOptions:
      - CreateNamespace=true
