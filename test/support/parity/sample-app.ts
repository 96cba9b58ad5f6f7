import type { KubeObject } from "@flotilla/proto";
import { configMap, service } from "../manifests.ts";

/** Five ordinary objects. The second release changes, adds and drops fields, list items and a Secret's value. */
export function sampleApp(name: string, release: 1 | 2, replicas = 1): KubeObject[] {
  const first = release === 1;
  const container = {
    name: "main",
    image: `example.com/app:${release}`,
    ports: [{ name: "http", containerPort: 8080 }],
    env: [{ name: "MODE", value: "live" }, first ? { name: "OLD", value: "1" } : { name: "NEW", value: "2" }],
    resources: { requests: { cpu: "1000m", memory: first ? "0.5Gi" : "1Gi" } },
    ...(first && { readinessProbe: { httpGet: { port: "http" } } }),
  };
  const template = {
    metadata: { labels: { app: name } },
    spec: { hostNetwork: false, containers: [container] },
  };
  const spec = { replicas, selector: { matchLabels: { app: name } }, template };
  return [
    { apiVersion: "apps/v1", kind: "Deployment", metadata: { name }, spec },
    service(name),
    configMap(name, first ? { kept: "1", dropped: "1" } : { kept: "2" }),
    { apiVersion: "v1", kind: "Secret", metadata: { name }, data: { password: btoa(`hunter-${release}`) } },
    { apiVersion: "v1", kind: "ServiceAccount", metadata: { name, labels: { team: "web" } } },
  ];
}
