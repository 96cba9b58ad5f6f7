import {
  API_ROOT,
  type ApiFleet,
  type ApiMove,
  type ApiShard,
  describePause,
  pauseRemedy,
  some,
} from "@flotilla/proto";
import { Coordinator } from "../coordinator/client.ts";
import { paint } from "../output/colour.ts";
import { present, sections } from "../output/print.ts";
import { type Column, table } from "../output/table.ts";
import { ago, count, duration, oneLine } from "../output/text.ts";
import type { CoordinatorOptions, OutputOptions } from "../program/options.ts";
import { CLUSTER_COLUMNS } from "./cluster-columns.ts";

const MOVES_SHOWN = 5;

export async function status(options: CoordinatorOptions & OutputOptions): Promise<void> {
  const fleet = await new Coordinator(options).get<ApiFleet>(`${API_ROOT}/fleet`);
  const wide = options.output === "wide";
  const unsettled = fleet.clusters.filter(({ state, apps, reason }) =>
    state === "owned" ? reason : state !== "unassigned" || apps > 0,
  );
  const moves = wide ? fleet.moves : fleet.moves.slice(0, MOVES_SHOWN);
  await present(options.output, fleet, () =>
    sections(
      headline(fleet),
      fleet.shards.length > 0 ? table(shardColumns(wide), fleet.shards, wide) : [],
      goneDrains(fleet),
      unsettled.length > 0 ? table(CLUSTER_COLUMNS, unsettled, wide) : [],
      moves.length > 0 ? table(moveColumns(Date.parse(fleet.at)), moves) : [],
    ),
  );
}

function headline({ shards, clusters, leader, problem, pauses = [] }: ApiFleet): string[] {
  const apps = clusters.reduce((sum, cluster) => sum + cluster.apps, 0);
  const totals = [count(shards.length, "shard"), count(clusters.length, "cluster"), count(apps, "app")].join(
    ", ",
  );
  const line = oneLine(`${totals}; ${leader ? `led by ${leader}` : "no coordinator leads"}`);
  const unserved = clusters.filter(({ state }) => state === "unassigned" || state === "quarantined");
  const remedy = unserved.find((cluster) => cluster.remedy)?.remedy;
  const warnings = [
    ...pauses.map((pause) => `${describePause(pause)}; ${pauseRemedy(pause)}`),
    problem && `This may be out of date: ${problem}`,
    unserved.length > 0 &&
      `${unserved.length} of ${count(clusters.length, "cluster")} unserved${remedy ? `: ${remedy}` : ""}`,
  ];
  return [line, ...warnings.flatMap((warning) => (warning ? paint("red", oneLine(warning)) : []))];
}

function goneDrains({ drainedAndGone = [] }: ApiFleet): string[] {
  return drainedAndGone.map((id) =>
    oneLine(`${id} is gone and still drained; to let it take clusters, run: flotilla fleet undrain ${id}`),
  );
}

/** An expired report has no figures, so the reason gives its age. */
function shardReason({ state, reason, expired, drained, heartbeatAgeMs }: ApiShard): string {
  const hidesDrain = drained && state !== "draining" && state !== "drained";
  return [reason, expired && `last heard ${duration(heartbeatAgeMs)} ago`, hidesDrain && "drained on request"]
    .filter(Boolean)
    .join("; ");
}

function shardColumns(wide: boolean): Column<ApiShard>[] {
  const mebibytes = (bytes: number): string => `${Math.round(bytes / 2 ** 20)}Mi`;
  const figure =
    (read: (shard: ApiShard) => string | number): Column<ApiShard>["value"] =>
    (shard) =>
      shard.expired ? undefined : read(shard);
  return [
    { header: "SHARD", value: (shard) => shard.id },
    { header: "STATE", value: (shard) => shard.state },
    { header: "QUEUE", value: figure((shard) => shard.queueDepth) },
    {
      header: "OLDEST",
      value: (shard) => (shard.queueDepth > 0 ? duration(shard.oldestReadyMs) : undefined),
    },
    { header: "MEMORY", value: figure((shard) => mebibytes(shard.memoryBytes)) },
    { header: "DONE/S", value: figure((shard) => shard.throughputPerSecond.toFixed(1)), wide: true },
    { header: "WEIGHT", value: (shard) => Math.round(shard.weight), wide: true },
    { header: "HEARTBEAT", value: (shard) => duration(shard.heartbeatAgeMs), wide: true },
    { header: "CLUSTERS", value: (shard) => some(shard.clusters, wide ? Number.POSITIVE_INFINITY : 4) },
    { header: "REASON", value: shardReason, optional: true },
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
