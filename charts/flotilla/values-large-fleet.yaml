# A starting point for hundreds of clusters and thousands of apps. "Sizing" in docs/operations.md explains the numbers.
coordinator:
  resources:
    requests: { cpu: 500m, memory: 512Mi }
    limits: { memory: 2Gi }

shard:
  replicas: 10
  drainSeconds: 240
  autoscaling: { minReplicas: 10, maxReplicas: 40 }
  resources:
    requests: { cpu: "1", memory: 2Gi }
    limits: { memory: 4Gi }

repoServer:
  replicas: 4
  maxDiskSize: 20Gi
  renderParallelism: 4
  resources:
    requests: { cpu: "1", memory: 1Gi }
    limits: { memory: 4608Mi }

nats:
  replicas: 3
  resources:
    requests: { cpu: 250m, memory: 256Mi }
    limits: { memory: 1Gi }

redis:
  maxMemory: 3gb
  resources:
    requests: { cpu: 250m, memory: 1Gi }
    limits: { memory: 4Gi }
