# For a namespace in which Argo CD is installed. The shards write resource trees and diffs to Argo CD's Redis,
# so that Argo CD's web interface still shows them.
redis:
  bundled: false
  external:
    url: redis://argocd-redis:6379
    passwordSecret: argocd-redis
    passwordKey: auth

# In Argo CD's plain manifests, the NetworkPolicy admits pods to Redis by this name. Their metrics Service
# selects by it too, so what scraped Argo CD's controller on port 8082 now scrapes Flotilla.
podNameLabel: argocd-application-controller

# The NetworkPolicy of Argo CD's Helm chart also requires that release's instance label, so this adds a second policy.
networkPolicy:
  admitToArgoRedis: true

defaultProject:
  create: false
