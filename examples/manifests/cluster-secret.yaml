# A cluster Secret registers a cluster that apps can deploy to.
# "flotilla cluster add CONTEXT" creates one, together with a service account in that cluster.
# It holds a credential, so do not commit it to Git unencrypted.
apiVersion: v1
kind: Secret
metadata:
  name: cluster-prod-eu
  namespace: argocd
  labels:
    # Flotilla ignores a Secret without this label.
    argocd.argoproj.io/secret-type: cluster
    # The other labels are yours. ApplicationSets and pauses select clusters by them.
    env: prod
    ring: canary
stringData:
  # What an Application's destination.name refers to.
  name: prod-eu
  # The cluster's API server.
  server: https://prod-eu.example.com:6443
  # How to sign in, as JSON. bearerToken is the token of a service account in that cluster. caData is its
  # certificate authority in base64, like certificate-authority-data in a kubeconfig.
  # For EKS, GKE and AKS identities, see docs/cloud.md.
  config: |
    {
      "bearerToken": "REPLACE_WITH_TOKEN",
      "tlsClientConfig": { "caData": "REPLACE_WITH_BASE64_CERTIFICATE" }
    }
