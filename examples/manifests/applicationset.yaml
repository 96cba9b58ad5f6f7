# An ApplicationSet creates Applications from a template. This one creates an app for each production
# cluster, and takes every commit through them in two steps.
# To see what it would create, run: flotilla appset preview applicationset.yaml
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: checkout
  namespace: argocd
  annotations:
    # A step must stay Healthy this long before the next one starts.
    flotilla/soak: 10m
    # A step goes on while at most this share of its apps has failed. One more failure halts the rollout.
    flotilla/max-failures: 5%
    # Step 2 waits for: flotilla rollout promote checkout
    flotilla/gates: "2"
spec:
  goTemplate: true
  # A misspelt parameter, or a cluster without a ring label, is then an error that changes no app.
  goTemplateOptions: [missingkey=error]
  # A generator yields one row of parameters for each app. This one yields a row for each cluster
  # whose Secret has the label env=prod.
  generators:
    - clusters:
        selector:
          matchLabels:
            env: prod
  strategy:
    type: RollingSync
    rollingSync:
      # Steps select Applications by their labels. An app that no step selects is never synced.
      steps:
        - matchExpressions:
            - { key: ring, operator: In, values: [canary] }
        - matchExpressions:
            - { key: ring, operator: NotIn, values: [canary] }
          # Sync a quarter of this step's apps at a time.
          maxUpdate: 25%
  # The same fields as in application.yaml, filled in from each row.
  # When a row goes away, its app is deleted, and so is everything that the app deployed.
  template:
    metadata:
      name: "checkout-{{ .name }}"
      labels:
        ring: "{{ .metadata.labels.ring }}"
    spec:
      project: shop
      source:
        repoURL: https://git.example.com/shop/deploy.git
        targetRevision: main
        path: checkout
      destination:
        name: "{{ .name }}"
        namespace: shop
      syncPolicy:
        # The set starts each sync itself. These options still decide whether it prunes and repairs drift.
        automated:
          prune: true
          selfHeal: true
        syncOptions:
          - CreateNamespace=true
