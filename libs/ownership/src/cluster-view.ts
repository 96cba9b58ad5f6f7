import { type Assignment, type ClusterView, idsOfCuts, type PartView, type Plan } from "@flotilla/proto";
import { isSetAside } from "./decide/quarantine.ts";
import { weightOf } from "./decide/shards.ts";
import type { WantedCluster } from "./decide/types.ts";
import { shareOf } from "./decide/wanted.ts";
import type { DatedShard, DatedShards } from "./expiry.ts";
import type { FleetSnapshot } from "./leader/coordinator.ts";
import { joinParts } from "./parts-view.ts";

/** Why a cluster that has no serving shard is not given to one. */
type Vacancy = { readonly cause: string; readonly remedy?: string };

export function describeCluster(
  server: string,
  cluster: WantedCluster,
  [first = server, ...others]: readonly string[],
  plan: Plan,
  shards: DatedShards,
  vacancy: Vacancy,
): ClusterView {
  const { name, apps } = cluster;
  const wanted = idsOfCuts(server, plan.splits?.[server]);
  const describe = (id: string): Omit<PartView, "id"> => {
    const view = describeAssignment(id, shareOf(cluster, id).apps, plan, shards, vacancy);
    if (wanted.includes(id) || view.state !== "owned") return view;
    return { ...view, state: "moving", reason: wanted.length > 1 ? "split" : "join" };
  };
  if (first === server) return { name, server, ...describe(server) };
  const part = (id: string): PartView => ({ id, ...describe(id) });
  return { name, server, apps, ...joinParts([part(first), ...others.map(part)]) };
}

function describeAssignment(
  server: string,
  apps: number,
  plan: Plan,
  shards: DatedShards,
  vacancy: Vacancy,
): Omit<PartView, "id"> {
  const assignment = plan.assignments[server] ?? { epoch: 0 };
  const holder = shards.get(assignment.owner ?? "");
  const owner = holder?.mayServe ? holder : undefined;
  const current = holder?.isCurrent ? holder.record.report : undefined;
  const report = current?.clusters[server];
  const contactAgeMs = holder?.record.report.clusters[server]?.cacheAgeMs;
  const next = shards.get(assignment.next ?? "");
  const successor = next?.mayServe ? next : undefined;
  return {
    ...clusterState(server, assignment, holder, successor, vacancy),
    shard: owner?.id,
    lastShard: owner ? undefined : assignment.lastShard,
    movingTo: successor?.id,
    epoch: assignment.epoch,
    cache: report?.cache,
    reachable: current?.reach[server],
    // An age stays true after the rest of a report has expired, as long as it goes on growing.
    cacheAgeMs: holder && contactAgeMs !== undefined ? contactAgeMs + holder.ageMs : undefined,
    apps,
    objects: report?.objects ?? 0,
    bytes: report?.bytes,
    workBytes: report?.workBytes,
    queueDepth: report?.queueDepth ?? 0,
    weight: weightOf(apps, report),
  };
}

/** A reason names no age, because it is copied into the status of each of the cluster's apps. */
function clusterState(
  server: string,
  assignment: Assignment,
  holder: DatedShard | undefined,
  successor: DatedShard | undefined,
  { cause, remedy }: Vacancy,
): Pick<ClusterView, "state" | "reason" | "remedy"> {
  const why = assignment.detail ?? assignment.reason;
  if (isSetAside(assignment)) return { state: "quarantined", reason: assignment.quarantine?.detail };
  if (successor) return { state: "moving", reason: why };
  const silence = holder?.standing === "silent" ? `its shard ${holder.id} is silent` : undefined;
  if (!holder?.mayServe) {
    return { state: "unassigned", reason: [silence ?? why, cause].filter(Boolean).join("; "), remedy };
  }
  if (silence) return { state: "owned", reason: silence };
  if (assignment.quarantine) return { state: "owned", reason: "on trial after quarantine" };
  const { reach, clusters } = holder.record.report;
  const unreachable = reach[server] === false ? `${holder.id} cannot reach it` : undefined;
  const ailing = holder.standing === "ailing" ? `its shard ${holder.id} is ailing` : undefined;
  return { state: "owned", reason: clusters[server]?.message ?? unreachable ?? ailing };
}

export function vacancyOf({ seen, leader }: FleetSnapshot, plan: Plan, shards: DatedShards): Vacancy {
  if (seen.readableSinceMs >= seen.nowMs) {
    return {
      cause: "the fleet's store in NATS cannot be read",
      remedy: "restore NATS, or the network connection to it",
    };
  }
  if (plan.recovering) return { cause: "waiting out the leases of a lost store" };
  const all = [...shards.values()];
  if (all.some(({ standing }) => standing === "working")) {
    return leader
      ? { cause: "it is about to be given to a working shard" }
      : { cause: "no coordinator leads yet, so it cannot be given to a working shard" };
  }
  const idle = all.find(({ standing, record }) => standing === "draining" && record.state === "live");
  const remedy = idle ? `undrain ${idle.id}, or start another shard` : "start a shard";
  return { cause: "no working shard can take it", remedy };
}
