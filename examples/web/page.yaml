apiVersion: v1
kind: ConfigMap
metadata:
  name: web-page
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
data:
  index.html: |
    <h1>Ahoy from Flotilla</h1>
