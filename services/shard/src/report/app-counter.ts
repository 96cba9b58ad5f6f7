import type { Application } from "@flotilla/proto";
import { Counter, type Registry, yieldToEventLoop } from "@flotilla/runtime";

export const APP_LABELS = ["namespace", "name", "project"];
/** A scrape lets other work run after this many apps. */
const SCRAPE_SLICE = 1_000;
/** Keys that no app has any longer are forgotten once there are this many. */
const MAX_SHARED_KEYS = 10_000;

/**
 * A counter with series for each app. A plain one keeps two long keys and an object of labels for every series,
 * which outweighs a small app itself. This one keeps a short key, and makes the labels when it is scraped.
 */
export class AppCounter<const Names extends readonly string[]> {
  /** By `namespace/name`, then by the values of the other labels as JSON. */
  readonly #totals = new Map<string, Map<string, number>>();
  /** The apps of one cluster mostly have the same keys, and share one copy of each. */
  readonly #keys = new Map<string, string>();

  constructor(registry: Registry, name: string, help: string, names: Names) {
    const labelNames = [...APP_LABELS, ...names];
    const series = (): Promise<Series[]> => this.#series(["project", ...names]);
    registry.registerMetric(
      new (class extends Counter {
        override async get(): ReturnType<Counter["get"]> {
          return { ...(await super.get()), values: await series() };
        }
      })({ name, help, labelNames, registers: [] }),
    );
  }

  add(
    { metadata, spec }: Application,
    values: { readonly [Index in keyof Names]: string },
    amount = 1,
  ): void {
    const app = `${metadata.namespace}/${metadata.name}`;
    const totals = this.#totals.get(app) ?? new Map<string, number>();
    const key = this.#shared(JSON.stringify([spec.project, ...values]));
    this.#totals.set(app, totals.set(key, (totals.get(key) ?? 0) + amount));
  }

  /** Removes the series of the app with this `namespace/name`. */
  forget(app: string): void {
    this.#totals.delete(app);
  }

  #shared(key: string): string {
    if (this.#keys.size >= MAX_SHARED_KEYS) this.#keys.clear();
    if (!this.#keys.has(key)) this.#keys.set(key, key);
    return this.#keys.get(key) ?? key;
  }

  async #series(names: readonly string[]): Promise<Series[]> {
    const series: Series[] = [];
    for (const [position, [app, totals]] of [...this.#totals].entries()) {
      if (position % SCRAPE_SLICE === SCRAPE_SLICE - 1) await yieldToEventLoop();
      const [namespace, name] = app.split("/");
      for (const [key, value] of totals) {
        const labels: Series["labels"] = { namespace, name };
        const values: string[] = JSON.parse(key);
        for (const [index, label] of names.entries()) labels[label] = values[index];
        series.push({ labels, value });
      }
    }
    return series;
  }
}

type Series = Awaited<ReturnType<Counter["get"]>>["values"][number];
