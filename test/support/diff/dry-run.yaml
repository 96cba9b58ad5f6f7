# Kinds that would affect a whole cluster, or that cannot be edited. They are only ever created in a dry run.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: { name: dry-run-only }
webhooks:
  - name: mutate.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: { service: { name: hook, namespace: hook } }
    namespaceSelector: {}
    rules: [{ apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [widgets] }]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: { name: dry-run-only }
spec:
  matchConstraints:
    resourceRules:
      [{ apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [widgets] }]
  validations: [{ expression: "true", message: "" }]
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: widgets.dry-run.example.com, creationTimestamp: null }
spec:
  group: dry-run.example.com
  scope: Namespaced
  preserveUnknownFields: false
  names: { kind: Widget, plural: widgets, shortNames: [] }
  versions:
    - name: v1
      served: true
      storage: true
      deprecated: false
      subresources: { status: {} }
      additionalPrinterColumns: [{ name: Size, type: integer, jsonPath: .spec.size, priority: 0 }]
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: []
              properties:
                size: { type: integer, minimum: 0, default: 0, nullable: false, description: "" }
                tags: { type: array, default: [], items: { type: object, properties: {}, nullable: false } }
                extra: { type: object, additionalProperties: { type: string, description: "" } }
                open: { type: object, additionalProperties: true }
status: { acceptedNames: { kind: "", plural: "" }, conditions: [], storedVersions: [] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: dry-run-only }
rules: [{ nonResourceURLs: [/healthz], verbs: [get], apiGroups: [] }]
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: { name: dry-run-only }
provisioner: example.com/disks
parameters: {}
allowVolumeExpansion: false
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: { name: dry-run.example.com }
spec: { attachRequired: false }
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: { name: dry-run-only }
value: 0
globalDefault: false
---
apiVersion: v1
kind: PersistentVolume
metadata: { name: dry-run-only }
spec:
  accessModes: [ReadWriteOnce]
  capacity: { storage: 1000Mi }
  storageClassName: ""
  csi: { driver: example.com, volumeHandle: one, readOnly: false }
---
apiVersion: v1
kind: Namespace
metadata: { name: dry-run-only }
spec: {}
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: { name: dry-run-only }
spec: { controller: example.com/ingress, parameters: { kind: Settings, name: shared } }
---
apiVersion: batch/v1
kind: Job
metadata: { name: once }
spec:
  ttlSecondsAfterFinished: 0
  template:
    spec:
      restartPolicy: Never
      containers: [{ name: once, image: "example.com/once:1" }]
---
apiVersion: v1
kind: Pod
metadata: { name: single }
spec:
  containers:
    - name: single
      image: example.com/single:1
      env: [{ name: TWICE, value: first }, { name: OTHER, value: x }, { name: TWICE, value: second }]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: { name: manual }
addressType: IPv4
endpoints: [{ addresses: [192.0.2.1] }]
ports: [{ port: 80 }]
