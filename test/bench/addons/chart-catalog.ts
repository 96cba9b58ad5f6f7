/** What a chart renders besides its workload. Each chart also has templates that its values switch off. */
export type Part = "serviceAccount" | "rbac" | "service" | "config" | "podDisruptionBudget" | "auth";

export interface ChartShape {
  readonly name: string;
  readonly workload: "Deployment" | "DaemonSet";
  readonly parts: readonly Part[];
  /** The size of each of its CRDs, in kB. */
  readonly crds?: readonly number[];
  /** It vendors the library chart, and uses that chart's helpers. */
  readonly library?: boolean;
  /** Its templates pass values through `tpl`. */
  readonly tpl?: boolean;
  /** Its pods carry a checksum of its ConfigMap. */
  readonly checksum?: boolean;
  /** Its Application gives it the cluster's name. */
  readonly perCluster?: boolean;
}

const CONTROLLER: readonly Part[] = ["serviceAccount", "rbac"];
const SERVER: readonly Part[] = ["serviceAccount", "service"];

/** Typical add-ons. Together they render 63 objects. */
export const CHARTS: readonly ChartShape[] = [
  {
    name: "ingress-gateway",
    workload: "Deployment",
    parts: [...CONTROLLER, "service", "config"],
    tpl: true,
    perCluster: true,
  },
  {
    name: "certificate-issuer",
    workload: "Deployment",
    parts: [...CONTROLLER, "service"],
    crds: [120, 40],
    tpl: true,
  },
  { name: "cache", workload: "Deployment", parts: ["service", "auth"], library: true, tpl: true },
  { name: "node-metrics", workload: "DaemonSet", parts: SERVER, tpl: true },
  {
    name: "log-shipper",
    workload: "DaemonSet",
    parts: [...CONTROLLER, "service", "config"],
    tpl: true,
    checksum: true,
    perCluster: true,
  },
  { name: "secret-sync", workload: "Deployment", parts: CONTROLLER, crds: [25], library: true, tpl: true },
  { name: "config-reloader", workload: "Deployment", parts: CONTROLLER },
  {
    name: "dns-sync",
    workload: "Deployment",
    parts: [...CONTROLLER, "service"],
    library: true,
    tpl: true,
    perCluster: true,
  },
  { name: "node-problems", workload: "DaemonSet", parts: ["serviceAccount", "config"] },
  { name: "auth-proxy", workload: "Deployment", parts: [...SERVER, "config"], tpl: true, checksum: true },
  {
    name: "autoscaler",
    workload: "Deployment",
    parts: [...CONTROLLER, "service", "podDisruptionBudget"],
    tpl: true,
    perCluster: true,
  },
  { name: "volume-driver", workload: "DaemonSet", parts: CONTROLLER },
  { name: "rebalancer", workload: "Deployment", parts: CONTROLLER, tpl: true },
  { name: "status-page", workload: "Deployment", parts: SERVER, library: true, tpl: true },
];
