import { API_ROOT, type ApiFleet, type ApiMove, type ApiShard } from "@flotilla/proto";
import { Coordinator } from "../coordinator/client.ts";
import { paint } from "../output/colour.ts";
import { present, sections } from "../output/print.ts";
import { type Column, table } from "../output/table.ts";
import { ago, count, duration, oneLine, some } from "../output/text.ts";
import type { CoordinatorOptions, OutputOptions } from "../program/options.ts";
import { CLUSTER_COLUMNS } from "./cluster-columns.ts";

const MOVES_SHOWN = 5;

export async function status(options: CoordinatorOptions & OutputOptions): Promise<void> {
  const fleet = await new Coordinator(options).get<ApiFleet>(`${API_ROOT}/fleet`);
  const wide = options.output === "wide";
  const unsettled = fleet.clusters.filter(
    ({ state, apps }) => state !== "owned" && (state !== "unassigned" || apps > 0),
  );
  const moves = wide ? fleet.moves : fleet.moves.slice(0, MOVES_SHOWN);
  await present(options.output, fleet, () =>
    sections(
      headline(fleet),
      fleet.shards.length > 0 ? table(shardColumns(wide), fleet.shards, wide) : [],
      unsettled.length > 0 ? table(CLUSTER_COLUMNS, unsettled, wide) : [],
      moves.length > 0 ? table(moveColumns(Date.parse(fleet.at)), moves) : [],
    ),
  );
}

function headline({ shards, clusters, leader, problem }: ApiFleet): string[] {
  const apps = clusters.reduce((sum, cluster) => sum + cluster.apps, 0);
  const totals = [count(shards.length, "shard"), count(clusters.length, "cluster"), count(apps, "app")].join(
    ", ",
  );
  const line = oneLine(`${totals}; ${leader ? `led by ${leader}` : "no coordinator leads"}`);
  return problem ? [line, paint("red", oneLine(`This may be out of date: ${problem}`))] : [line];
}

function shardColumns(wide: boolean): Column<ApiShard>[] {
  const mebibytes = (bytes: number): string => `${Math.round(bytes / 2 ** 20)}Mi`;
  return [
    { header: "SHARD", value: (shard) => shard.id },
    { header: "STATE", value: (shard) => shard.state },
    { header: "QUEUE", value: (shard) => shard.queueDepth },
    {
      header: "OLDEST",
      value: (shard) => (shard.queueDepth > 0 ? duration(shard.oldestReadyMs) : undefined),
    },
    { header: "MEMORY", value: (shard) => mebibytes(shard.memoryBytes) },
    { header: "DONE/S", value: (shard) => shard.throughputPerSecond.toFixed(1), wide: true },
    { header: "WEIGHT", value: (shard) => Math.round(shard.weight), wide: true },
    { header: "HEARTBEAT", value: (shard) => duration(shard.heartbeatAgeMs), wide: true },
    { header: "CLUSTERS", value: (shard) => some(shard.clusters, wide ? Number.POSITIVE_INFINITY : 4) },
    { header: "REASON", value: (shard) => shard.reason, optional: true },
  ];
}

function moveColumns(nowMs: number): Column<ApiMove>[] {
  return [
    { header: "MOVED", value: (move) => ago(move.at, nowMs) },
    { header: "CLUSTER", value: (move) => move.cluster },
    { header: "FROM", value: (move) => move.from },
    { header: "TO", value: (move) => move.to },
    { header: "REASON", value: (move) => (move.detail ? `${move.reason}: ${move.detail}` : move.reason) },
  ];
}
