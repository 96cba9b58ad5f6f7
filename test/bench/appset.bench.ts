import { monitorEventLoopDelay } from "node:perf_hooks";
import { controllerSettings, generate, newApplication, planSet, type Sources } from "@flotilla/appset";
import { type Application, type ApplicationSet, ARGO_API_VERSION, type Cluster } from "@flotilla/proto";
import { flag } from "@flotilla/runtime";
import { defineBenchmark, FLOTILLA } from "./support/benchmark.ts";

const REPO_URL = "https://git.example.com/platform.git";
const PATCH = `spec:
  source:
    helm:
      valueFiles:
        - values.yaml
        - values-{{ .metadata.labels.env }}.yaml
{{- if eq .metadata.labels.env "dev" }}
  syncPolicy:
    automated: {prune: true}
{{- end }}`;

function matrixSet(goTemplate: boolean, templatePatch?: string): ApplicationSet {
  const tag = (name: string): string => (goTemplate ? `{{ .${name} }}` : `{{${name}}}`);
  const generators = [
    { git: { repoURL: REPO_URL, revision: "main", directories: [{ path: "addons/*" }] } },
    { clusters: {} },
  ];
  const template = {
    metadata: {
      name: goTemplate
        ? '{{ printf "%s-%s" .path.basename .name | normalize | trunc 63 }}'
        : "{{path.basename}}-{{name}}",
      labels: { env: tag("metadata.labels.env"), addon: tag("path.basename") },
    },
    spec: {
      project: "default",
      source: {
        repoURL: REPO_URL,
        targetRevision: "main",
        path: tag(goTemplate ? "path.path" : "path"),
        helm: { valuesObject: { cluster: { name: tag("name"), region: tag("metadata.labels.region") } } },
      },
      destination: { server: tag("server"), namespace: tag("path.basename") },
      syncPolicy: { automated: { selfHeal: true }, syncOptions: ["CreateNamespace=true"] },
    },
  };
  return {
    apiVersion: ARGO_API_VERSION,
    kind: "ApplicationSet",
    metadata: { name: "addons", namespace: "argocd", uid: "1", resourceVersion: "1" },
    spec: { goTemplate, generators: [{ matrix: { generators } }], template, templatePatch },
  };
}

function sourcesInMemory(folders: number, clusters: number): Sources {
  const cluster = (index: number): Cluster => ({
    name: `cluster-${index}`,
    secretName: `cluster-${index}`,
    server: `https://cluster-${index}.example.com`,
    config: {},
    namespaces: [],
    clusterResources: false,
    labels: { env: index % 2 ? "prod" : "dev", region: `region-${index % 7}` },
    annotations: {},
  });
  const unused = (): never => {
    throw new Error("the workload has no such source");
  };
  return {
    clusters: async () => Array.from({ length: clusters }, (_, index) => cluster(index)),
    directories: async () =>
      Array.from({ length: folders }, (_, index) => [
        `addons/addon-${index}`,
        `addons/addon-${index}/templates`,
      ]).flat(),
    ...{ files: unused, configMap: unused, secret: unused, resources: unused, http: unused },
  };
}

async function cpuSecondsOf<T>(work: () => Promise<T>): Promise<[result: T, seconds: number]> {
  const before = process.cpuUsage();
  const result = await work();
  const { user, system } = process.cpuUsage(before);
  return [result, (user + system) / 1e6];
}

export default defineBenchmark({
  summary:
    "A matrix of Git folders and clusters, generated and planned in this process, without the API calls.",
  standard: true,
  flags: {
    folders: flag.integer("How many folders.", 50, { min: 1 }),
    clusters: flag.integer("How many clusters.", 100, { min: 1 }),
  },
  async run({ folders, clusters }, { record }) {
    const { signal } = new AbortController();
    const settings = controllerSettings({}, "argocd");
    const variants = {
      "Go template": matrixSet(true),
      "default mode": matrixSet(false),
      templatePatch: matrixSet(true, PATCH),
    };
    for (const [variant, set] of Object.entries(variants)) {
      const pass = async (owned: ReadonlyMap<string, Application>): ReturnType<typeof planSet> => {
        const generation = await generate(set, sourcesInMemory(folders, clusters), settings, signal);
        if (generation.kind === "failed") throw new Error(generation.message);
        return planSet({
          set,
          settings,
          generation,
          owned,
          signal,
          validate: () => undefined,
          jqPaths: async () => [],
        });
      };
      const [bodies, firstSeconds] = await cpuSecondsOf(async () =>
        (await pass(new Map())).apps.map(({ app }) => JSON.stringify(newApplication(app, set))),
      );
      const owned = new Map(
        bodies.map((body): Application => JSON.parse(body)).map((app) => [app.metadata.name, app]),
      );
      const delay = monitorEventLoopDelay({ resolution: 1 });
      delay.enable();
      const [again, againSeconds] = await cpuSecondsOf(() => pass(owned));
      delay.disable();
      if (owned.size !== folders * clusters) throw new Error(`${variant} gave ${owned.size} Applications`);
      if (again.unwanted.length > 0 || again.apps.some(({ live, steps }) => !live || steps.length > 0)) {
        throw new Error(`${variant} would write to an unchanged set`);
      }
      record(FLOTILLA, `${variant}: generate ${owned.size} Applications`, firstSeconds, "CPU-s");
      record(FLOTILLA, `${variant}: generate again and find no change`, againSeconds, "CPU-s");
      record(FLOTILLA, `${variant}: longest pause of the event loop`, delay.max / 1e6, "ms");
    }
  },
});
