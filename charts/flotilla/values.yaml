# The hub is the cluster that this chart is installed in. The release's namespace is the hub namespace:
# it holds the Applications, the projects, and the Secrets that register clusters and repositories.
# Paths that begin with docs/ are pages of the project's manual.

image:
  # Build the image as docs/image.md describes, and push it to a registry that the hub can pull from.
  repository: flotilla
  # If empty, the chart's appVersion is used.
  tag: ""
  # A digest such as sha256:0123... pins the image. Kubernetes then ignores the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# One of debug, info, warn and error.
logLevel: info

# Makes the services listen on IPv6 as well as IPv4. Set it if a pod's first address is IPv6, or no pod passes its probes.
ipv6: false

# Coordinators decide which shard serves each cluster, generate apps from ApplicationSets, and serve the API and dashboard.
# The keys from `resources` to `priorityClassName` mean the same under `shard` and `repoServer`.
coordinator:
  # One coordinator leads. The others are ready to take over, and also serve the API.
  replicas: 2
  service:
    type: ClusterIP
    port: 80
    annotations: {}
  # More rules for the coordinator's Role, such as reading the resources of a cluster decision generator.
  extraRules: []
  resources:
    requests: { cpu: 100m, memory: 192Mi }
    limits: { memory: 1Gi }
  # Set any flag of docs/settings.md as an argument, or as its FLOTILLA_* variable.
  # To override a flag that the chart itself sets, use an argument.
  extraArgs: []
  extraEnv: []
  extraVolumes: []
  extraVolumeMounts: []
  initContainers: []
  podAnnotations: {}
  podLabels: {}
  serviceAccountAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  # If empty, the scheduler is asked to prefer different nodes and zones.
  topologySpreadConstraints: []
  priorityClassName: ""

# Shards compare clusters with Git and deploy to them. Each cluster is served by one shard,
# unless it is heavy enough to be split among several, as docs/splitting.md describes.
shard:
  # This is ignored while an autoscaler is on.
  replicas: 3
  # The memory that a shard stays within, by making large apps take turns and by slowing its lists. If empty, it is the
  # memory limit. Do not set it above that limit, or the shard is killed before it slows down.
  memoryBudget: ""
  # How many list pages a shard reads at once, and how many objects a page holds. Null uses the flag's default.
  listSemaphore: null
  listPageSize: null
  # How long a shard that is told to stop may take to hand its clusters to other shards.
  drainSeconds: 90
  # A folder of Lua health checks, such as Argo CD's resource_customizations. See docs/health.md.
  healthScripts:
    # Any volume source. With {emptyDir: {}}, an init container can mount the volume `health-scripts` and fill it.
    volume: {}
    # The folder's path inside the volume. If empty, it is the volume's root.
    path: ""
  autoscaling:
    # One of none, hpa (which scales on CPU) and keda (which scales on queue depth and memory).
    mode: none
    minReplicas: 3
    maxReplicas: 12
    # The autoscaler waits this long before it removes a shard, and removes at most one in each such period.
    scaleDownSeconds: 300
    hpa:
      targetCPUUtilization: 70
      extraMetrics: []
    keda:
      # The address of the Prometheus that scrapes the shards. This mode requires it.
      prometheusURL: ""
      queueDepthPerShard: 50
      # KEDA also keeps enough shards that on average they use this share of their memory budgets. 0 turns that off.
      memoryShare: 0.6
      # For a Prometheus that requires signing in. Examples are `bearer`, and {name: A_TRIGGER_AUTHENTICATION}.
      authModes: ""
      authenticationRef: {}
  resources:
    requests: { cpu: 500m, memory: 512Mi }
    limits: { memory: 2Gi }
  extraArgs: []
  extraEnv: []
  extraVolumes: []
  extraVolumeMounts: []
  initContainers: []
  podAnnotations: {}
  # podLabels and serviceAccountAnnotations can give the pods a cloud identity. See docs/cloud.md.
  podLabels: {}
  serviceAccountAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  topologySpreadConstraints: []
  priorityClassName: ""

# Repo-servers fetch repositories and charts, and render them into manifests.
repoServer:
  replicas: 2
  # The disk space for cached repositories and charts. When it is full, the least recently used are removed.
  # The pod requests this much ephemeral-storage, plus working space, unless `resources` sets that itself.
  maxDiskSize: 5Gi
  resources:
    requests: { cpu: 250m, memory: 256Mi }
    limits: { memory: 2560Mi }
  # The memory that the server and all its tools together stay within. If empty, it is the memory limit.
  memoryBudget: ""
  # How many renders may run helm, kustomize or jsonnet at once, as far as the memory budget has room for them.
  renderParallelism: 2
  # The Helm version that renders charts. Argo CD uses 3 up to its release 3.4, and 4 from 3.5.
  # If you are replacing Argo CD, `flotilla doctor` says which to choose.
  helmVersion: 3
  # These four keys work as in Argo CD's chart. A container that mounts the volume `plugins` is taken to be
  # the sidecar of a config management plugin. See docs/plugins.md.
  extraContainers: []
  initContainers: []
  volumes: []
  volumeMounts: []
  plugins:
    # The program argocd-cmp-server is copied from this image for the sidecars. If empty, nothing is copied.
    argocdImage: quay.io/argoproj/argocd:v3.4.3
    # How many sidecars each repo-server must have. If null, the chart counts them.
    sidecars: null
  # Serves Argo CD's repo-server API, so that Argo CD's server and notifications controller can use these pods.
  argoApi:
    enabled: false
    # If empty, the Service is named RELEASE-argo-api.
    serviceName: ""
    # The API has no authentication, so a NetworkPolicy admits only these peers.
    from:
      - podSelector: { matchLabels: { app.kubernetes.io/name: argocd-server } }
      - podSelector: { matchLabels: { app.kubernetes.io/name: argocd-notifications-controller } }
    # A Secret with tls.crt and tls.key. If empty, the chart makes one.
    tlsSecret: ""
    # A Secret, and the key in it, that holds the authority which must have signed each caller's certificate.
    clientCASecret: ""
    clientCAKey: ca.crt
    plaintext: false
  extraArgs: []
  extraEnv: []
  extraVolumes: []
  extraVolumeMounts: []
  podAnnotations: {}
  # podLabels and serviceAccountAnnotations can give the pods a cloud identity. See docs/cloud.md.
  podLabels: {}
  serviceAccountAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
  topologySpreadConstraints: []
  priorityClassName: ""

# The chart writes these to the ConfigMap flotilla-cm, whose keys override the same keys of argocd-cm and
# argocd-cmd-params-cm. A null value leaves the key to those two. Changes take effect without a restart.
settings:
  # Which kinds the shards watch and manage. Each is a list of {apiGroups, kinds, clusters}.
  resourceInclusions: null
  resourceExclusions: null
  # Other namespaces that may hold Applications. The chart grants the rights to them. It also does so if it finds Argo CD's
  # setting application.namespaces at an install or upgrade. `helm template` cannot find that, so repeat it here.
  applicationNamespaces: []
  # The host keys of Git servers that are reached over SSH, as the lines of a known_hosts file. If set, the chart owns the
  # ConfigMap argocd-ssh-known-hosts-cm. Leave it empty if Argo CD or `flotilla cert add-ssh` manages that ConfigMap.
  sshKnownHosts: ""
  # Any other key, such as timeout.reconciliation: 60s.
  extra: {}

# The destination named `in-cluster`, which lets apps deploy to the hub itself.
inCluster:
  # If false, shards get no rights on the hub beyond Flotilla's own resources.
  enabled: true
  # What shards may do on the hub. The default allows everything, because an app may hold any kind.
  # If you narrow it, also set resource.respectRBAC in settings.extra.
  rules:
    - { apiGroups: ["*"], resources: ["*"], verbs: ["*"] }

defaultProject:
  # Creates the AppProject `default`, which allows everything, if it does not exist. Helm never changes or removes it.
  create: true

# If these are empty, the chart generates the Secrets and keeps them across upgrades. Set both if the chart is rendered
# without a cluster, as by `helm template`, because each such render would generate new values.
credentials:
  # A Secret with the keys nats-token, redis-password and render-cache-key.
  existingSecret: ""
  # A Secret with the keys coordinator, shard and repo-server, which are the passwords of the bundled NATS's users.
  # If only existingSecret is set, repo-servers use its render-cache-key as their password, and the others its nats-token.
  existingNatsSecret: ""

# NATS carries the messages between the services, and stores which shard serves which cluster.
nats:
  bundled: true
  # One of 1, 3 and 5. With 1, deploying stops while that pod is down. The store can be rebuilt, so it needs no volume.
  # Changing the number restarts all servers together, which pauses deploying briefly.
  replicas: 3
  image: nats:2.15.1-alpine
  # The pod also requests 1Gi of ephemeral-storage for the store, unless this sets that itself.
  resources:
    requests: { cpu: 100m, memory: 64Mi }
    limits: { memory: 512Mi }
  nodeSelector: {}
  tolerations: []
  affinity: {}
  # If empty, the pods must spread evenly over the nodes that they can run on, and prefer different zones.
  topologySpreadConstraints: []
  priorityClassName: ""
  podAnnotations: {}
  # Your own NATS, which is used if `bundled` is false. It must have JetStream on.
  external:
    url: ""
    # A Secret for each service, with the key `token`, or the keys `user` and `password`.
    # Give each user its permissions from nats-permissions.conf.
    authSecrets:
      coordinator: ""
      shard: ""
      repoServer: ""
    # A Secret with the same keys, for every service that has none above.
    authSecret: ""
    # A Secret with ca.crt. If clientCertificate is true, it must hold tls.crt and tls.key too.
    tlsSecret: ""
    clientCertificate: false

# Redis caches renders, and the resource trees and diffs that the dashboard shows. Deploying goes on without it.
redis:
  bundled: true
  image: redis:8.2-alpine
  # Keep this below the memory limit. A value that Redis evicts is written again when someone asks for it.
  maxMemory: 384mb
  resources:
    requests: { cpu: 100m, memory: 128Mi }
    limits: { memory: 512Mi }
  nodeSelector: {}
  tolerations: []
  affinity: {}
  topologySpreadConstraints: []
  priorityClassName: ""
  podAnnotations: {}
  # Your own Redis, which is used if `bundled` is false.
  external:
    url: ""
    passwordSecret: ""
    passwordKey: auth
    # The HOST:PORT of each Sentinel, in place of url.
    sentinels: []
    sentinelMaster: argocd
    tlsSecret: ""
    clientCertificate: false

# An Ingress with TLS for the dashboard, the API and webhooks.
ingress:
  enabled: false
  host: ""
  className: ""
  # A Secret with the host's tls.crt and tls.key. If empty, the ingress controller uses its default certificate.
  tlsSecret: ""
  # The path prefixes to expose. "/" includes /metrics, which needs no token. Use [/api/webhook] to expose only webhooks.
  paths: [/]
  annotations: {}

# The same as a route of the Gateway API. The Gateway's listener holds the certificate.
httpRoute:
  enabled: false
  host: ""
  # Each entry must name an HTTPS listener, such as {name: public, namespace: gateways, sectionName: https}.
  parentRefs: []
  paths: [/]
  annotations: {}

# The value of the services' pod label app.kubernetes.io/name. No selector of this chart uses it.
podNameLabel: flotilla

networkPolicy:
  enabled: true
  # The peers that may reach the coordinator, and those that may reach the metrics of the other pods. An empty list admits
  # everyone. The coordinator serves its metrics on the API's port, so put Prometheus in both lists.
  coordinatorFrom: []
  metricsFrom: []
  # Admits this release to Argo CD's Redis, if the chart finds a policy that guards that Redis at an install or upgrade.
  admitToArgoRedis: false

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 1000
  runAsGroup: 1000
  fsGroup: 1000
  seccompProfile: { type: RuntimeDefault }

monitoring:
  # serviceMonitor and prometheusRule need the Prometheus Operator's CRDs.
  serviceMonitor:
    enabled: false
    interval: 15s
    labels: {}
    relabelings: []
    metricRelabelings: []
  prometheusRule:
    enabled: false
    labels: {}
  # A ConfigMap that Grafana's dashboard sidecar finds by these labels.
  grafanaDashboard:
    enabled: true
    labels: { grafana_dashboard: "1" }
