import { holdOf } from "@flotilla/appset";
import type { ApplicationSet } from "@flotilla/proto";
import { Gauge, Histogram, type Registry } from "@flotilla/runtime";

export type SetMetrics = {
  observePass(set: ApplicationSet, durationMs: number): void;
  forget(set: ApplicationSet): void;
};

const labelsOf = ({
  metadata: { namespace, name },
}: ApplicationSet): { namespace: string; name: string } => ({ namespace, name });

/** Registers the metrics until `term` ends, so that only the leader reports on a set. */
export function registerMetrics(
  registry: Registry,
  sets: () => Iterable<ApplicationSet>,
  term: AbortSignal,
): SetMetrics {
  const labelNames = ["namespace", "name"];
  const gauge = (name: string, help: string, read: (set: ApplicationSet) => number | string): string => {
    const isInfo = name.endsWith("_info");
    new Gauge({
      name,
      help,
      labelNames: isInfo ? [...labelNames, "resource_update_status"] : labelNames,
      registers: [registry],
      collect() {
        this.reset();
        for (const set of sets()) {
          const value = read(set);
          if (typeof value === "number") this.set(labelsOf(set), value);
          else this.set({ ...labelsOf(set), resource_update_status: value }, 1);
        }
      },
    });
    return name;
  };
  const passName = "argocd_appset_reconcile";
  const passes = new Histogram({
    name: passName,
    help: "Seconds that a pass over an ApplicationSet took.",
    labelNames,
    buckets: [0.25, 0.5, 1, 2, 4, 8, 16],
    registers: [registry],
  });
  const names = [
    passName,
    gauge(
      "argocd_appset_info",
      "An ApplicationSet, with the reason of its ResourcesUpToDate condition.",
      ({ status }) =>
        status?.conditions?.find(({ type }) => type === "ResourcesUpToDate")?.reason ?? "Unknown",
    ),
    gauge(
      "argocd_appset_owned_applications",
      "Applications that an ApplicationSet owns.",
      ({ status }) => status?.resourcesCount ?? 0,
    ),
    gauge(
      "flotilla_appset_deletions_held",
      "Applications whose deletion waits for approval.",
      (set) => holdOf(set)?.names.length ?? 0,
    ),
  ];
  term.addEventListener("abort", () => {
    for (const name of names) registry.removeSingleMetric(name);
  });
  return {
    observePass: (set, durationMs) => passes.observe(labelsOf(set), durationMs / 1000),
    forget: (set) => passes.remove(labelsOf(set)),
  };
}
