import assert from "node:assert/strict";
import { hash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { KubeObject } from "@flotilla/proto";
import type { World } from "../../support/world.ts";
import { AppWatch } from "../support/app-watch.ts";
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

const NEIGHBOUR = "neighbour";
const EDIT_PAUSE_MS = 11_000;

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

/** Large apps of ConfigMaps, applied client-side, and a small neighbour of the same kind in the same namespace. */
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

  /** Fills the repository, and creates the neighbour alone. */
  async prepare(): Promise<void> {
    const files: Record<string, string> = { [`${NEIGHBOUR}/config.yaml`]: configMap(NEIGHBOUR, "as in Git") };
    for (const app of this.#names)
      for (let index = 0; index < this.#shape.objects; index++) Object.assign(files, this.#file(app, index));
    this.#revision = await this.#world.repo.commit(files);
    await this.#world.apps.create(NEIGHBOUR);
  }

  neighbourDone(): Promise<void> {
    return this.#watch.allDone(1, this.#revision);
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
    for (const name of [NEIGHBOUR, ...this.#names]) await this.#world.apps.requestRefresh(name);
    await this.#allDone();
  }

  /** Edits the neighbour by hand again and again while `work` runs. Returns the seconds that each edit lasted. */
  async whileEditing(work: () => Promise<void>): Promise<number[]> {
    const ended = new AbortController();
    const heals: number[] = [];
    const edit = async (): Promise<void> => {
      // The pause outlasts the backoff of self-heal, which would otherwise be what is measured.
      for (let pauseMs = 1_000; ; pauseMs = EDIT_PAUSE_MS) {
        await sleep(pauseMs, undefined, { signal: ended.signal }).catch(() => undefined);
        if (ended.signal.aborted) return;
        heals.push(await this.#handEdit());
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
    return this.#watch.allDone(this.#names.length + 1, this.#revision);
  }

  #text(app: string, index: number): string {
    return noise(`${app} ${index} ${index === 0 ? this.#version : 0}`, this.#shape.bytes);
  }

  #file(app: string, index: number): Record<string, string> {
    return { [`${app}/${index}.yaml`]: configMap(`${app}-${index}`, this.#text(app, index)) };
  }

  async #handEdit(): Promise<number> {
    const { objects, namespace } = this.#world.cluster;
    const edited = await objects.patch("ConfigMap", namespace, NEIGHBOUR, { data: { text: "by hand" } });
    const startMs = performance.now();
    const events = objects.client.watch<ConfigMap>(await objects.typeOf("ConfigMap"), {
      namespace,
      fieldSelector: `metadata.name=${NEIGHBOUR}`,
      resourceVersion: edited.metadata.resourceVersion,
      durationMs: 300_000,
    });
    for await (const event of events) {
      if (event.type === "MODIFIED" && event.object.data.text === "as in Git")
        return (performance.now() - startMs) / 1000;
    }
    throw new Error("The neighbour's hand edit was not reverted");
  }
}
