# Manifests as people and charts write them: zero values, nulls, loose quantities, unions and repeated keys.
# No workload here starts a pod.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  creationTimestamp: null
  labels: { app: web, empty: "" }
  annotations:
spec:
  replicas: 0
  minReadySeconds: 0
  paused: false
  selector: { matchLabels: { app: web } }
  strategy: { type: Recreate }
  template:
    metadata:
      creationTimestamp: null
      labels: { app: web }
      annotations: { note: "<a> & <b>" }
    spec:
      hostNetwork: false
      automountServiceAccountToken: false
      serviceAccountName: web
      terminationGracePeriodSeconds: 0
      nodeSelector: {}
      affinity:
      imagePullSecrets: [{ name: registry }]
      securityContext: { runAsUser: 0, seccompProfile: { type: RuntimeDefault } }
      tolerations:
        - { key: dedicated, operator: Equal, value: "", effect: NoSchedule }
      topologySpreadConstraints:
        - { maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {} }
        - { maxSkew: 2, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway }
      initContainers:
        - { name: first, image: example.com/init, command: [sh, -c, "true"], resources: {} }
        - { name: second, image: "example.com/init:1", imagePullPolicy: Always, args: [] }
      containers:
        - name: main
          image: example.com/web:1
          imagePullPolicy: ""
          ports:
            - { name: dns-tcp, containerPort: 53 }
            - { name: dns-udp, containerPort: 53, protocol: UDP }
            - { containerPort: 8080, hostPort: 0 }
          env:
            - { name: PLAIN, value: one }
            - { name: EMPTY, value: "" }
            - { name: POD, valueFrom: { fieldRef: { fieldPath: metadata.name } } }
            - { name: CPU, valueFrom: { resourceFieldRef: { resource: limits.cpu } } }
            - { name: KEY, valueFrom: { secretKeyRef: { name: keys, key: a, optional: false } } }
          envFrom: [{ configMapRef: { name: settings }, prefix: "" }]
          resources:
            requests: { cpu: 0.1, memory: 0.5Gi }
            limits: { cpu: 2000m, memory: 1024Mi, ephemeral-storage: 1e9 }
          livenessProbe: { httpGet: { port: 8080 }, initialDelaySeconds: 0, timeoutSeconds: 0 }
          readinessProbe: { exec: { command: [ready] }, periodSeconds: 5 }
          lifecycle: { preStop: { exec: { command: [drain] } } }
          securityContext: { privileged: false, capabilities: { drop: [ALL], add: [] } }
          volumeMounts:
            - { name: scratch, mountPath: /scratch, readOnly: false, subPath: "" }
            - { name: keys, mountPath: /keys, readOnly: true }
      volumes:
        - { name: scratch, emptyDir: {} }
        - { name: bare }
        - { name: keys, secret: { secretName: keys, defaultMode: 0400 } }
        - { name: host, hostPath: { path: /var/log } }
        - name: projected
          projected:
            sources:
              - serviceAccountToken: { path: token }
              - downwardAPI: { items: [{ path: name, fieldRef: { fieldPath: metadata.name } }] }
status: {}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: db }
spec:
  replicas: 0
  serviceName: db
  selector: { matchLabels: { app: db } }
  updateStrategy: { type: OnDelete }
  template:
    metadata: { labels: { app: db } }
    spec:
      containers:
        - { name: db, image: "example.com/db:1", resources: { requests: { cpu: 1000m, memory: 1000M } } }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        { accessModes: [ReadWriteOnce], storageClassName: "", resources: { requests: { storage: 1024Mi } } }
---
apiVersion: apps/v1
kind: DaemonSet
metadata: { name: agent }
spec:
  selector: { matchLabels: { app: agent } }
  updateStrategy: { rollingUpdate: { maxUnavailable: 10% } }
  template:
    metadata: { labels: { app: agent } }
    spec:
      nodeSelector: { no-such-node: "true" }
      dnsConfig: { options: [{ name: ndots, value: "" }, { name: edns0 }] }
      containers: [{ name: agent, image: example.com/agent, startupProbe: { grpc: { port: 9 } } }]
---
apiVersion: batch/v1
kind: CronJob
metadata: { name: report }
spec:
  schedule: 0 0 29 2 *
  successfulJobsHistoryLimit: 0
  jobTemplate:
    spec:
      backoffLimit: 0
      podFailurePolicy: { rules: [{ action: Ignore, onPodConditions: [{ type: DisruptionTarget }] }] }
      template:
        spec:
          restartPolicy: Never
          containers: [{ name: report, image: "example.com/report:1" }]
---
apiVersion: v1
kind: Service
metadata: { name: dns }
spec:
  clusterIP: ""
  publishNotReadyAddresses: false
  selector: { app: dns }
  ports:
    - { name: tcp, port: 53, targetPort: 5353 }
    - { name: udp, port: 53, protocol: UDP, nodePort: null }
    - { name: metrics, port: 9153, targetPort: metrics }
---
apiVersion: v1
kind: Service
metadata: { name: web }
spec:
  type: NodePort
  sessionAffinity: ClientIP
  selector: { app: web }
  ports: [{ port: 80, targetPort: 8080 }]
---
apiVersion: v1
kind: ConfigMap
metadata: { name: settings, finalizers: [] }
data: { mode: fast, empty: "", constructor: text, __proto__: text, "10": ten, "9": nine, greeting: "héllo ✓" }
binaryData: { blob: AAEC }
---
apiVersion: v1
kind: Secret
metadata: { name: keys }
data:
  a: b25l
  folded: |
    bG9uZyB2
    YWx1ZQ==
stringData: { a: wins, b: two }
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: web }
automountServiceAccountToken: false
secrets: []
imagePullSecrets: [{ name: registry }]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: data }
spec: { accessModes: [ReadWriteOnce], storageClassName: "", resources: { requests: { storage: 1.5Gi } } }
---
apiVersion: v1
kind: LimitRange
metadata: { name: limits }
spec:
  limits:
    - { type: Container, max: { cpu: 4000m, memory: 8Gi }, default: { cpu: 0.5 } }
---
apiVersion: v1
kind: ResourceQuota
metadata: { name: quota }
spec: { hard: { pods: 1000, count/jobs.batch: "100" } }
---
apiVersion: v1
kind: Endpoints
metadata: { name: external }
subsets:
  - addresses: [{ ip: 192.0.2.9 }, { ip: 192.0.2.1 }]
    ports: [{ name: b, port: 2 }, { name: a, port: 1 }]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: closed }
spec:
  podSelector: {}
  ingress:
    - from: [{ namespaceSelector: {} }, { podSelector: { matchLabels: { app: web } } }]
      ports: [{ port: 80 }]
  egress: [{}]
  policyTypes: [Ingress, Egress]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: { name: web }
spec:
  tls: []
  defaultBackend: { service: { name: web, port: { number: 80 } } }
  rules:
    - host: ""
      http:
        { paths: [{ path: /, pathType: Prefix, backend: { service: { name: web, port: { name: http } } } }] }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: web }
spec: { maxUnavailable: 0, selector: { matchLabels: { app: web } } }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: { name: absent }
spec:
  maxReplicas: 3
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: absent }
  metrics:
    - { type: Resource, resource: { name: memory, target: { type: AverageValue, averageValue: 2048Mi } } }
  behavior: { scaleDown: { stabilizationWindowSeconds: 0 } }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: reader }
rules:
  - { apiGroups: [""], resources: [pods], verbs: [get, list], resourceNames: [] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: nothing }
rules: []
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: reader }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader }
subjects:
  - { kind: User, name: auditor }
  - { kind: ServiceAccount, name: web, namespace: elsewhere, apiGroup: "" }
