import assert from "node:assert/strict";
import { configMap } from "../../support/manifests.ts";
import type { World, WorldCluster } from "../../support/world.ts";
import { AppWatch, inParallel } from "../support/index.ts";
import { appName } from "./workload.ts";

export const WIDTH = 20;

/** Where some of the apps deploy to. */
export type Destination = Pick<WorldCluster, "server" | "namespace" | "objects">;

/** Apps of one ConfigMap each, dealt out over destinations. As with an ApplicationSet, each gets the same folders. */
export class ConfigMapRun {
  readonly #watch: AppWatch;
  #version = 0;
  #revision = "";

  constructor(
    private readonly world: World,
    private readonly destinations: readonly Destination[],
    readonly apps: number,
    progress: (text: string) => void,
  ) {
    this.#watch = world.teardown.own(new AppWatch(world, progress));
  }

  destinationOf(index: number): Destination {
    return this.destinations[index % this.destinations.length] ?? this.world.cluster;
  }

  /** The name of an app's folder and of its ConfigMap. */
  objectOf(index: number): string {
    return `settings-${Math.floor(index / this.destinations.length)}`;
  }

  /** Fills the repository and creates the Applications. */
  async prepare(): Promise<void> {
    await this.commit();
    await inParallel(this.apps, WIDTH, (index) =>
      this.world.apps.create(appName(index), {
        cluster: this.destinationOf(index),
        source: { path: this.objectOf(index) },
      }),
    );
  }

  /** Commits a change to every app. */
  async commit(): Promise<void> {
    const data = { version: `${++this.#version}` };
    const names = new Set(Array.from({ length: this.apps }, (_, index) => this.objectOf(index)));
    const files = [...names].map((name) => [`${name}/config.yaml`, configMap(name, data)]);
    this.#revision = await this.world.repo.commit(Object.fromEntries(files));
  }

  allDone(): Promise<void> {
    return this.someDone(this.apps);
  }

  someDone(count: number): Promise<void> {
    return this.#watch.allDone(count, this.#revision);
  }

  /** Asks every app to refresh, and waits until all are done at the last commit. */
  async refreshAll(): Promise<void> {
    await inParallel(this.apps, WIDTH, (index) => this.world.apps.requestRefresh(appName(index)));
    await this.allDone();
  }

  /** Throws unless every app's ConfigMap is as Git says. */
  async verify(): Promise<void> {
    let current = 0;
    for (const { objects, namespace } of this.destinations) {
      const maps = await objects.list("ConfigMap", namespace, "!seeded");
      current += maps.filter(
        ({ data }) => (data as { version?: string })?.version === `${this.#version}`,
      ).length;
    }
    assert.equal(current, this.apps);
  }
}
