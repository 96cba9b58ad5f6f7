# A small install for trying Flotilla on one node. It runs one pod of each kind,
# so deploying pauses whenever the NATS pod, the shard or the repo-server is down.
coordinator:
  replicas: 1
  resources:
    requests: { cpu: 50m, memory: 128Mi }

shard:
  replicas: 1
  autoscaling: { minReplicas: 1 }
  resources:
    requests: { cpu: 100m, memory: 256Mi }
    limits: { memory: 1Gi }

repoServer:
  replicas: 1
  maxDiskSize: 1Gi
  renderParallelism: 1
  resources:
    requests: { cpu: 100m, memory: 128Mi }
    limits: { memory: 2Gi }

nats:
  replicas: 1
  resources:
    requests: { cpu: 25m }

redis:
  maxMemory: 96mb
  resources:
    requests: { cpu: 25m, memory: 32Mi }
    limits: { memory: 128Mi }
