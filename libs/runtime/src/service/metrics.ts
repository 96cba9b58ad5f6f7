import { Gauge, type Registry } from "prom-client";

export { Counter, Gauge, Histogram, Registry } from "prom-client";

export type Sample = readonly [labels: Record<string, string>, value: number];

/** A gauge that is read when it is scraped, so that what has gone leaves no series. */
export function sampledGauge(
  registry: Registry,
  name: string,
  help: string,
  read: () => number | readonly Sample[],
  labelNames: readonly string[] = [],
): Gauge {
  return new Gauge({
    name,
    help,
    labelNames,
    registers: [registry],
    collect(): void {
      const samples = read();
      this.reset();
      if (typeof samples === "number") this.set(samples);
      else for (const [labels, value] of samples) this.set(labels, value);
    },
  });
}
