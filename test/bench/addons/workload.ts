import type { KubeObject } from "@flotilla/proto";
import { dumpYaml } from "@flotilla/yaml";
import type { ChartShape } from "./chart-catalog.ts";
import { libraryChart, settingHelper } from "./chart-library.ts";
import { chartTemplates, namingHelpers } from "./chart-templates.ts";
import { chartValues } from "./chart-values.ts";
import { crdOf, foldedYaml, SchemaMaker } from "./crds.ts";
import { MONITORING, monitoringStack } from "./monitoring.ts";
import { capitalized, Prose } from "./prose.ts";

const SEED = 1;

type Files = Readonly<Record<string, string>>;

export interface Workload {
  readonly charts: readonly ChartShape[];
  /** The repository, apart from the shared values. */
  readonly files: Files;
  /** What the directory app renders to. */
  readonly monitoring: readonly KubeObject[];
}

export function chartPath({ name }: ChartShape): string {
  return `charts/${name}`;
}

function inFolder(folder: string, files: Files): Files {
  return Object.fromEntries(Object.entries(files).map(([path, text]) => [`${folder}/${path}`, text]));
}

function crdFiles(prose: Prose, { name, crds = [] }: ChartShape): Files {
  const schemas = new SchemaMaker(prose);
  return Object.fromEntries(
    crds.map((kilobytes) => {
      const kind = capitalized(prose.field());
      const crd = crdOf(`${name}.example.com`, kind, schemas.spec(kilobytes * 1000), schemas.spec(4000));
      return [`${crd.metadata.name}.yaml`, foldedYaml(crd)];
    }),
  );
}

function chartFiles(prose: Prose, shape: ChartShape, library: Files): Files {
  const { name } = shape;
  const features = prose.some(4, 24, () => prose.field());
  const helpers = features.map((_, index) => settingHelper(prose, `${name}.setting${index}`));
  const version = `${prose.integer(1, 9)}.${prose.integer(0, 30)}.0`;
  const dependencies = shape.library ? [{ name: "common", version: "2.x.x", repository: "" }] : undefined;
  return {
    "Chart.yaml": dumpYaml({ apiVersion: "v2", name, version, appVersion: version, dependencies }),
    "README.md": prose.some(20, 120, () => prose.paragraph(2, 6)).join("\n\n"),
    "values.yaml": chartValues(prose, shape, features),
    "templates/_helpers.tpl": [namingHelpers(shape), ...helpers].join("\n"),
    ...inFolder("templates", chartTemplates(shape, features)),
    ...inFolder("crds", crdFiles(prose, shape)),
    ...(shape.library && inFolder("charts/common", library)),
  };
}

/** The monitoring stack and these charts. Every call gives the same files. */
export function addonsWorkload(charts: readonly ChartShape[]): Workload {
  const { objects, files } = monitoringStack(SEED);
  const prose = new Prose(SEED + 1);
  const library = libraryChart(prose);
  const folders = charts.map((shape) => inFolder(chartPath(shape), chartFiles(prose, shape, library)));
  return { charts, files: Object.assign({}, inFolder(MONITORING, files), ...folders), monitoring: objects };
}
