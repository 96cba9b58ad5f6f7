import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { findProgram, freePort, LOOPBACK, Service, scratchFolder } from "@flotilla/sandbox";
import { CHART, renderChart } from "./chart.ts";
import type { World } from "./world.ts";

export const RULES = join(CHART, "monitoring/alerts.yaml");

export interface Alert {
  readonly state: "pending" | "firing";
  readonly labels: Readonly<Record<string, string>>;
}

interface Rule {
  readonly name: string;
  readonly health: string;
  readonly alerts: readonly Alert[];
}

type ScaledObject = { spec: { triggers: { metadata: { query: string } }[] } };

/** A real Prometheus that scrapes these services as the chart's ServiceMonitor would, with the chart's rules. */
export async function startPrometheus(
  world: World,
  services: readonly Service[],
  interval = "2s",
): Promise<Service> {
  const [folder, port] = [scratchFolder("prometheus"), await freePort()];
  const targets = services.map(({ address, name }) => ({
    targets: [address],
    labels: { pod: name, namespace: world.namespace },
  }));
  const config = {
    global: { scrape_interval: interval, evaluation_interval: interval },
    rule_files: [RULES],
    // Beside Argo CD, its own monitor finds the same pods.
    scrape_configs: ["flotilla", "argocd"].map((job_name) => ({ job_name, static_configs: targets })),
  };
  writeFileSync(join(folder, "config.yaml"), JSON.stringify(config));
  const args = [
    `--config.file=${folder}/config.yaml`,
    `--storage.tsdb.path=${folder}/data`,
    `--web.listen-address=${LOOPBACK}:${port}`,
  ];
  const command = await findProgram("prometheus");
  return world
    .adopt(new Service({ name: "prometheus", scheme: "http", port, folder, command, args }))
    .start();
}

/** The value of each series of an instant query, now or at a time in seconds. */
export async function queryValues(prometheus: Service, query: string, atSeconds?: number): Promise<number[]> {
  const search = new URLSearchParams({ query, ...(atSeconds && { time: `${atSeconds}` }) });
  const { data } = await prometheus.json<{ data: { result: { value: [number, string] }[] } }>(
    `/api/v1/query?${search}`,
  );
  return data.result.map(({ value }) => Number(value[1]));
}

export async function rulesOf(prometheus: Service): Promise<Rule[]> {
  const { data } = await prometheus.json<{ data: { groups: { rules: Rule[] }[] } }>("/api/v1/rules");
  return data.groups.flatMap(({ rules }) => rules);
}

export async function alertsOf(prometheus: Service): Promise<Alert[]> {
  return (await rulesOf(prometheus)).flatMap(({ alerts }) => alerts);
}

/** What the chart has KEDA scale on. The first is the queue depth. */
export async function kedaQueries(namespace: string): Promise<string[]> {
  const values = "shard.autoscaling.mode=keda,shard.autoscaling.keda.prometheusURL=http://p";
  const objects = await renderChart("--namespace", namespace, "--set", values);
  const scaled = objects.find(({ kind }) => kind === "ScaledObject") as unknown as ScaledObject;
  return scaled.spec.triggers.map(({ metadata }) => metadata.query);
}
