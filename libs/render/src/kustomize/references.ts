import { isRecord } from "@flotilla/proto";
import { RepoError } from "@flotilla/runtime";

export const KUSTOMIZATION_NAMES = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/** How Kustomize reads a path: as manifests or a base, as a plugin's settings, or as bytes. */
export type Role = "yaml" | "plugin" | "data";
export type PathReference = { readonly path: string; readonly role: Role };

const YAML_FIELDS = [
  ...["resources", "bases", "components", "crds", "configurations", "openapi.path"],
  ...["patchesStrategicMerge", "patches", "patches.path", "patchesJson6902.path", "replacements.path"],
];
const PLUGIN_FIELDS = ["generators", "transformers", "validators"];
const BUILTIN_YAML_FIELDS = ["path", "paths", "targetFilePath", "replacements.path"];

/** Every path or URL that a kustomization names. */
export function referencesOf(kustomization: unknown): PathReference[] {
  const generators = [
    ...select(kustomization, "configMapGenerator"),
    ...select(kustomization, "secretGenerator"),
  ];
  const charts = [
    ...select(kustomization, "helmCharts"),
    ...select(kustomization, "helmChartInflationGenerator"),
  ];
  const globals = select(kustomization, "helmGlobals");
  return [
    ...withRole("yaml", strings([kustomization], YAML_FIELDS)),
    ...withRole("plugin", strings([kustomization], PLUGIN_FIELDS)),
    ...withRole("data", [
      ...generators.flatMap(generatorFiles),
      ...charts.flatMap((one) => chartFiles(one, globals)),
    ]),
  ];
}

/** The same for the settings of a built-in generator or transformer. */
export function referencesOfBuiltin(settings: unknown): PathReference[] {
  const isChart = strings([settings], ["kind"]).includes("HelmChartInflationGenerator");
  return [
    ...withRole("yaml", strings([settings], BUILTIN_YAML_FIELDS)),
    ...withRole("data", isChart ? chartFiles(settings, []) : generatorFiles(settings)),
  ];
}

export function isRemote(path: string): boolean {
  return /^(?:[a-z][a-z\d+.-]*:\/\/|git::|[\w.-]+@[\w.-]+[:/]|github\.com[:/])/i.test(path);
}

function withRole(role: Role, paths: readonly string[]): PathReference[] {
  return paths.map((path) => ({ path, role }));
}

function generatorFiles(generator: unknown): string[] {
  const files = strings([generator], ["files"]).map((entry) => entry.slice(entry.indexOf("=") + 1));
  return [...files, ...strings([generator], ["envs", "env"])];
}

function chartFiles(chart: unknown, globals: readonly unknown[]): string[] {
  // Kustomize hands these to Helm as bare arguments, where a flag could name any file or program.
  const flag = strings([chart], ["releaseName", "name", "chartName"]).find((name) => name.startsWith("-"));
  if (flag) throw new RepoError("invalid", `Helm would read the chart or release name ${flag} as a flag`);
  const homes = strings([chart, ...globals], ["chartHome"]).filter(Boolean);
  const [version] = strings([chart], ["version", "chartVersion"]);
  const folders = strings([chart], ["name", "chartName"]).flatMap((name) => [name, `${name}-${version}`]);
  return [
    ...(homes.length > 0 ? homes : ["charts"]).flatMap((home) =>
      folders.map((folder) => `${home}/${folder}`),
    ),
    ...strings([chart, ...globals], ["valuesFile", "additionalValuesFiles", "values", "configHome"]),
    ...strings([chart], ["repo", "chartRepoUrl"]),
  ];
}

function strings(objects: readonly unknown[], fields: readonly string[]): string[] {
  const values = objects.flatMap((object) => fields.flatMap((field) => select(object, field)));
  return values.filter((value) => typeof value === "string");
}

/** The values at a dotted path, through lists. Names match in any case, as they do for Kustomize. */
function select(object: unknown, path: string): unknown[] {
  const fold = (name: string): string => name.toUpperCase().toLowerCase();
  let values = [object];
  for (const name of path.toLowerCase().split(".")) {
    values = values
      .filter(isRecord)
      .flatMap((value) => Object.keys(value).flatMap((key) => (fold(key) === name ? value[key] : [])));
  }
  return values;
}
