import assert from "node:assert/strict";
import { hash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { KubeObject } from "@flotilla/proto";
import type { World } from "../../support/world.ts";
import { AppWatch } from "../support/app-watch.ts";
import { secondsToRevert } from "../support/hand-edit.ts";
import { inParallel } from "../support/parallel.ts";

export interface Shape {
  readonly apps: number;
  /** ConfigMaps in each app, and the length of each one's value. */
  readonly objects: number;
  readonly bytes: number;
  readonly budgetMiB: number;
}

export const SHAPES = {
  eight: { apps: 8, objects: 40, bytes: 200_000, budgetMiB: 512 },
  many: { apps: 1, objects: 5_000, bytes: 1_000, budgetMiB: 256 },
  "twenty-four": { apps: 24, objects: 40, bytes: 200_000, budgetMiB: 256 },
} as const satisfies Record<string, Shape>;

/** They are edited in turn. A round outlasts the backoff of self-heal, which would otherwise be what is measured. */
const NEIGHBOURS = Array.from({ length: 12 }, (_, index) => `neighbour-${index}`);
const EDIT_PAUSE_MS = 1_000;

type ConfigMap = KubeObject & { data: { text: string } };

/** Text that is the same for the same seed, and that no compression shortens by more than a quarter. */
export function noise(seed: string, length: number): string {
  const blocks = Array.from({ length: Math.ceil(length / 86) }, (_, index) =>
    hash("sha512", `${seed} ${index}`, "base64url"),
  );
  return blocks.join("").slice(0, length);
}

function configMap(name: string, text: string): string {
  return `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\ndata:\n  text: "${text}"\n`;
}

/** Large apps of ConfigMaps, applied client-side, and small neighbours of the same kind in the same namespace. */
export class LargeApps {
  readonly #world: World;
  readonly #shape: Shape;
  readonly #watch: AppWatch;
  readonly #names: readonly string[];
  #version = 0;
  #revision = "";

  constructor(world: World, shape: Shape, progress: (text: string) => void = () => {}) {
    this.#world = world;
    this.#shape = shape;
    this.#watch = world.teardown.own(new AppWatch(world, progress));
    this.#names = Array.from({ length: shape.apps }, (_, index) => `large-${index}`);
  }

  /** Fills the repository, and creates the neighbours alone. */
  async prepare(): Promise<void> {
    const files: Record<string, string> = {};
    for (const name of NEIGHBOURS) files[`${name}/config.yaml`] = configMap(name, "as in Git");
    for (const app of this.#names)
      for (let index = 0; index < this.#shape.objects; index++) Object.assign(files, this.#file(app, index));
    this.#revision = await this.#world.repo.commit(files);
    for (const name of NEIGHBOURS) await this.#world.apps.create(name);
  }

  neighbourDone(): Promise<void> {
    return this.#watch.allDone(NEIGHBOURS.length, this.#revision);
  }

  async deploy(): Promise<void> {
    await inParallel(this.#names.length, 8, (index) => this.#world.apps.create(`large-${index}`));
    await this.#allDone();
  }

  /** Changes one object of each large app. */
  async commit(): Promise<void> {
    this.#version++;
    this.#revision = await this.#world.repo.commit(
      Object.assign({}, ...this.#names.map((app) => this.#file(app, 0))),
    );
  }

  async refreshAll(): Promise<void> {
    for (const name of [...NEIGHBOURS, ...this.#names]) await this.#world.apps.requestRefresh(name);
    await this.#allDone();
  }

  /** Edits a neighbour by hand each second while `work` runs. Returns the seconds that each edit lasted. */
  async whileEditing(work: () => Promise<void>): Promise<number[]> {
    const ended = new AbortController();
    const heals: number[] = [];
    const edit = async (): Promise<void> => {
      for (;;) {
        await sleep(EDIT_PAUSE_MS, undefined, { signal: ended.signal }).catch(() => undefined);
        if (ended.signal.aborted) return;
        heals.push(await this.#handEdit(NEIGHBOURS[heals.length % NEIGHBOURS.length] as string));
      }
    };
    await Promise.all([work().finally(() => ended.abort()), edit()]);
    return heals;
  }

  /** Throws unless the cluster holds what Git says. */
  async verify(): Promise<void> {
    const { objects, namespace } = this.#world.cluster;
    for (const app of this.#names) {
      await inParallel(this.#shape.objects, 8, async (index) => {
        const { data } = await objects.get<ConfigMap>("ConfigMap", namespace, `${app}-${index}`);
        assert.ok(data.text === this.#text(app, index), `${app}-${index} is not as in Git`);
      });
    }
  }

  #allDone(): Promise<void> {
    return this.#watch.allDone(this.#names.length + NEIGHBOURS.length, this.#revision);
  }

  #text(app: string, index: number): string {
    return noise(`${app} ${index} ${index === 0 ? this.#version : 0}`, this.#shape.bytes);
  }

  #file(app: string, index: number): Record<string, string> {
    return { [`${app}/${index}.yaml`]: configMap(`${app}-${index}`, this.#text(app, index)) };
  }

  #handEdit(name: string): Promise<number> {
    const isReverted = ({ data }: ConfigMap): boolean => data.text === "as in Git";
    return secondsToRevert(this.#world.cluster, "ConfigMap", name, { data: { text: "by hand" } }, isReverted);
  }
}
