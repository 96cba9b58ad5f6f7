import type { ClusterReport } from "@flotilla/proto";
import { Counter, Gauge, Histogram, type Registry, type SettledJob } from "@flotilla/runtime";

export type ShardReadings = {
  /** The clusters that the shard owns. */
  owned(): readonly ClusterReport[];
  leaseValid(): boolean;
};

const RECONCILE_BUCKETS_SECONDS = [0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60];

/** The shard's own queue metrics. Returns the function that counts a finished job. */
export function registerQueueMetrics(registry: Registry, readings: ShardReadings): (job: SettledJob) => void {
  const registers = [registry];
  const gauge = (name: string, help: string, read: () => number): void => {
    const metric: Gauge = new Gauge({ name, help, registers, collect: () => metric.set(read()) });
  };
  const total = (of: (cluster: ClusterReport) => number): number =>
    readings.owned().reduce((sum, cluster) => sum + of(cluster), 0);
  gauge("flotilla_queue_depth", "Applications ready and waiting for a worker.", () =>
    total((c) => c.queueDepth),
  );
  gauge("flotilla_queue_running", "Applications being reconciled.", () => total((c) => c.running));
  gauge("flotilla_queue_oldest_ready_seconds", "How long the oldest ready application has waited.", () =>
    readings.owned().reduce((most, { oldestReadyMs }) => Math.max(most, oldestReadyMs / 1000), 0),
  );
  gauge("flotilla_lease_valid", "1 while this shard's lease lets it write.", () =>
    Number(readings.leaseValid()),
  );
  const jobs = new Counter({
    name: "flotilla_reconciles_total",
    help: "Reconciles, by how they ended.",
    labelNames: ["outcome"],
    registers,
  });
  const duration = new Histogram({
    name: "flotilla_reconcile_duration_seconds",
    help: "How long one reconcile took.",
    buckets: RECONCILE_BUCKETS_SECONDS,
    registers,
  });
  for (const outcome of [
    "done",
    "cluster-fault",
    "source-fault",
    "hub-fault",
    "error",
    "timeout",
    "cancelled",
  ]) {
    jobs.inc({ outcome }, 0);
  }
  return ({ settlement, durationMs }) => {
    jobs.inc({ outcome: settlement.kind === "fault" ? `${settlement.of}-fault` : settlement.kind });
    duration.observe(durationMs / 1000);
  };
}
