// OpenAPI does not say whether a built-in field is a Go pointer. A plain field drops its zero value
// (`hostNetwork: false`), and a pointer keeps it (`automountServiceAccountToken: false`). The API conventions
// make every new optional number or boolean a pointer, so the first table is the closed one.

function fieldSet(table: Readonly<Record<string, string>>): ReadonlySet<string> {
  return new Set(
    Object.entries(table).flatMap(([type, fields]) => fields.split(" ").map((field) => `${type}.${field}`)),
  );
}

const PLAIN_NUMBERS_AND_BOOLEANS = /* @__PURE__ */ fieldSet({
  APIServiceSpec: "insecureSkipTLSVerify",
  AWSElasticBlockStoreVolumeSource: "partition",
  Container: "stdin stdinOnce tty",
  ContainerPort: "hostPort",
  CustomResourceColumnDefinition: "priority",
  CustomResourceDefinitionSpec: "preserveUnknownFields",
  CustomResourceDefinitionVersion: "deprecated",
  DaemonSetSpec: "minReadySeconds",
  DeploymentSpec: "minReadySeconds paused",
  DeviceSubRequest: "count",
  EphemeralContainer: "stdin stdinOnce tty",
  ExactDeviceRequest: "count",
  GCEPersistentDiskVolumeSource: "partition",
  ISCSIPersistentVolumeSource: "chapAuthDiscovery chapAuthSession",
  ISCSIVolumeSource: "chapAuthDiscovery chapAuthSession",
  JSONSchemaProps:
    "exclusiveMaximum exclusiveMinimum uniqueItems nullable x-kubernetes-embedded-resource x-kubernetes-int-or-string",
  NodeSpec: "unschedulable",
  ObjectMeta: "generation",
  PodSpec: "hostNetwork hostPID hostIPC",
  PriorityClass: "globalDefault",
  Probe: "initialDelaySeconds timeoutSeconds periodSeconds successThreshold failureThreshold",
  ReplicaSetSpec: "minReadySeconds",
  ReplicationControllerSpec: "minReadySeconds",
  ResourcePolicyRule: "clusterScope",
  ScaleIOPersistentVolumeSource: "sslEnabled",
  ScaleIOVolumeSource: "sslEnabled",
  ServiceBackendPort: "number",
  ServicePort: "nodePort targetPort",
  ServiceSpec: "healthCheckNodePort publishNotReadyAddresses",
  StatefulSetSpec: "minReadySeconds",
  VolumeMount: "readOnly",
});

/** `readOnly` is plain in every volume source but these. */
const READ_ONLY_POINTERS = ["AzureDiskVolumeSource", "CSIVolumeSource"];

/** Pointers for which the empty string is a valid value. */
const STRING_POINTERS = /* @__PURE__ */ fieldSet({
  AzureDiskVolumeSource: "fsType",
  AzureFilePersistentVolumeSource: "secretNamespace",
  CSIVolumeSource: "fsType",
  CustomResourceSubresourceScale: "labelSelectorPath",
  DeviceAttribute: "string",
  Endpoint: "zone",
  EndpointPort: "appProtocol",
  ISCSIPersistentVolumeSource: "initiatorName",
  ISCSIVolumeSource: "initiatorName",
  LeaseSpec: "holderIdentity preferredHolder",
  LocalVolumeSource: "fsType",
  PersistentVolumeClaimSpec: "storageClassName volumeAttributesClassName",
  PodDNSConfigOption: "value",
  ServiceReference: "path",
  TypedLocalObjectReference: "apiGroup",
  TypedObjectReference: "apiGroup namespace",
});

/** Whether the server reads the zero value of a built-in scalar field as unset. */
export function dropsZeroScalar(type: string, field: string, jsonType: string | undefined): boolean {
  const key = `${type}.${field}`;
  if (jsonType === "string") return !STRING_POINTERS.has(key);
  if (field === "readOnly" && type.endsWith("VolumeSource")) return !READ_ONLY_POINTERS.includes(type);
  return PLAIN_NUMBERS_AND_BOOLEANS.has(key);
}
