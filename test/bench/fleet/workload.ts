import type { KubeObject } from "@flotilla/proto";
import type { FileChanges } from "@flotilla/sandbox";
import { dumpYaml } from "@flotilla/yaml";

export const VARIANTS = ["directory", "helm", "kustomize"] as const;
export type Variant = (typeof VARIANTS)[number];

export interface Size {
  readonly apps: number;
  readonly clusters: number;
}

export function parseSize(text: string): Size {
  const [, apps, clusters] = /^([1-9]\d*):([1-9]\d*)$/.exec(text) ?? [];
  if (!clusters) throw new Error("expected APPS:CLUSTERS, such as 200:10");
  return { apps: Number(apps), clusters: Number(clusters) };
}

export function appName(index: number): string {
  return `app-${index}`;
}

export function imageAt(version: number | string): string {
  return `example.com/app:${version}`;
}

function deployment(name: string, image: string): KubeObject {
  const container = {
    name: "main",
    image,
    ports: [{ name: "http", containerPort: 8080 }],
    envFrom: [{ configMapRef: { name } }, { secretRef: { name } }],
    resources: { requests: { cpu: "100m", memory: "128Mi" }, limits: { memory: "256Mi" } },
    readinessProbe: { httpGet: { path: "/ready", port: "http" } },
  };
  const template = {
    metadata: { labels: { app: name } },
    spec: { serviceAccountName: name, containers: [container] },
  };
  const spec = { replicas: 2, selector: { matchLabels: { app: name } }, template };
  return { apiVersion: "apps/v1", kind: "Deployment", metadata: { name }, spec };
}

/** The five objects of one app. A new version changes its Deployment. */
export function appObjects(name: string, version: number | string): KubeObject[] {
  const head = { apiVersion: "v1", metadata: { name } };
  return [
    deployment(name, imageAt(version)),
    {
      ...head,
      kind: "Service",
      spec: { selector: { app: name }, ports: [{ port: 80, targetPort: "http" }] },
    },
    { ...head, kind: "ConfigMap", data: { LOG_LEVEL: "info", REGION: "west" } },
    { ...head, kind: "Secret", type: "Opaque", data: { PASSWORD: btoa("not a real password") } },
    { ...head, kind: "ServiceAccount" },
  ];
}

function filesOf(folder: string, objects: readonly KubeObject[]): Record<string, string> {
  return Object.fromEntries(
    objects.map((object) => [`${folder}/${object.kind.toLowerCase()}.yaml`, dumpYaml(object)]),
  );
}

/** The app's folder in Git. Every variant renders to `appObjects`. */
export function appFiles(variant: Variant, name: string, version: number): FileChanges {
  switch (variant) {
    case "directory":
      return filesOf(name, appObjects(name, version));
    case "helm":
      return {
        ...filesOf(`${name}/templates`, appObjects("{{ .Release.Name }}", "{{ .Values.version }}")),
        [`${name}/Chart.yaml`]: dumpYaml({ apiVersion: "v2", name, version: "1.0.0" }),
        [`${name}/values.yaml`]: dumpYaml({ version }),
      };
    case "kustomize": {
      const files = filesOf(name, appObjects(name, "latest"));
      const resources = Object.keys(files).map((path) => path.slice(name.length + 1));
      const images = [{ name: "example.com/app", newTag: `${version}` }];
      return { ...files, [`${name}/kustomization.yaml`]: dumpYaml({ resources, images }) };
    }
  }
}
