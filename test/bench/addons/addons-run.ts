import type { ApplicationSource, KubeObject } from "@flotilla/proto";
import { findProgram, namespaceManifest, output } from "@flotilla/sandbox";
import { parseYamlDocuments } from "@flotilla/yaml";
import { AUTOMATED } from "../../support/applications.ts";
import type { World, WorldCluster } from "../../support/world.ts";
import { AppWatch, inParallel } from "../support/index.ts";
import type { ChartShape } from "./chart-catalog.ts";
import { sharedValues } from "./chart-values.ts";
import { MONITORING } from "./monitoring.ts";
import { verifyCluster } from "./verify.ts";
import { chartPath, type Workload } from "./workload.ts";

const WIDTH = 20;
const SHARED_VALUES = "values/shared.yaml";

export interface Addon {
  /** Of its Application. */
  readonly name: string;
  readonly cluster: WorldCluster;
  /** The directory app has none. */
  readonly chart?: ChartShape;
}

function parametersOf({ chart, cluster }: Addon): { name: string; value: string }[] | undefined {
  return chart?.perCluster ? [{ name: "clusterName", value: cluster.name }] : undefined;
}

function sourceOf(addon: Addon): Partial<ApplicationSource> {
  const { chart } = addon;
  if (!chart) return { path: MONITORING, directory: { recurse: true } };
  const helm = {
    releaseName: chart.name,
    valueFiles: [`../../${SHARED_VALUES}`],
    parameters: parametersOf(addon),
  };
  return { path: chartPath(chart), helm };
}

/** The add-ons on every cluster of one world: the steps that are timed, and the check that the product got them right. */
export class AddonsRun {
  readonly addons: readonly Addon[];
  readonly #world: World;
  readonly #workload: Workload;
  readonly #watch: AppWatch;
  /** What Helm gives at the last commit, by its arguments. */
  readonly #renders = new Map<string, KubeObject[]>();
  #version = 0;
  #revision = "";

  constructor(world: World, workload: Workload, progress: (text: string) => void) {
    this.#world = world;
    this.#workload = workload;
    this.#watch = world.teardown.own(new AppWatch(world, progress));
    this.addons = world.clusters.flatMap((cluster) => [
      { name: `${cluster.name}-${MONITORING}`, cluster },
      ...workload.charts.map((chart) => ({ name: `${cluster.name}-${chart.name}`, cluster, chart })),
    ]);
  }

  /** Fills the repository, and creates the Applications and a namespace for each chart. */
  async prepare(): Promise<void> {
    await this.#world.repo.commit(this.#workload.files);
    await this.commitSharedValues();
    for (const addon of this.addons) {
      const { name, cluster, chart } = addon;
      if (chart) await cluster.objects.create(namespaceManifest(chart.name));
      await this.#world.apps.create(name, {
        cluster: { server: cluster.server, namespace: chart?.name ?? MONITORING },
        source: sourceOf(addon),
        syncPolicy: { ...AUTOMATED, syncOptions: ["ServerSideApply=true"] },
      });
    }
  }

  async commitSharedValues(): Promise<void> {
    this.#renders.clear();
    this.#revision = await this.#world.repo.commit({ [SHARED_VALUES]: sharedValues(++this.#version) });
  }

  allDone(): Promise<void> {
    return this.#watch.allDone(this.addons.length, this.#revision);
  }

  /** Asks every app to refresh, and waits until all are done at the last commit. */
  async refreshAll(): Promise<void> {
    const { addons } = this;
    await inParallel(addons.length, WIDTH, (index) =>
      this.#world.apps.requestRefresh(addons[index]?.name ?? ""),
    );
    await this.allDone();
  }

  /** What Git holds for the app, found without either product. */
  async manifestsOf(addon: Addon): Promise<readonly KubeObject[]> {
    const { chart } = addon;
    if (!chart) return this.#workload.monitoring;
    const args = [
      ...["template", chart.name, chartPath(chart), "--include-crds"],
      ...[`--namespace=${chart.name}`, `--values=${SHARED_VALUES}`],
      ...(parametersOf(addon) ?? []).map(({ name, value }) => `--set=${name}=${value}`),
    ];
    const manifests =
      this.#renders.get(args.join()) ??
      (parseYamlDocuments(
        await output(await findProgram("helm"), args, { cwd: this.#world.repo.folder }),
      ) as KubeObject[]);
    this.#renders.set(args.join(), manifests);
    return manifests;
  }

  /** Throws unless the clusters hold exactly what Git says. */
  async verify(): Promise<void> {
    for (const cluster of this.#world.clusters) {
      const wanted = new Map<string, readonly KubeObject[]>();
      for (const addon of this.addons.filter((one) => one.cluster === cluster))
        wanted.set(addon.name, await this.manifestsOf(addon));
      await verifyCluster(cluster.objects, wanted);
    }
  }
}
