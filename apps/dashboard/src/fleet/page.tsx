import type { ApiFleet } from "@flotilla/proto";
import { type ReactElement, useMemo } from "react";
import type { AppMap } from "../api/app-list.ts";
import { needsAttention } from "../apps/filter.ts";
import { formatNumber } from "../ui/format.ts";
import { Link, useTitle } from "../ui/router.tsx";
import { Empty, Fact, Notice } from "../ui/states.tsx";
import { Clusters } from "./clusters.tsx";
import { GoneDrains } from "./drain.tsx";
import { Moves } from "./moves.tsx";
import { isFailing, isUnserved, isUnwell, orderShards } from "./order.ts";
import { ShardCard } from "./shard-card.tsx";
import { Failing, Unserved } from "./unserved.tsx";

const LOWEST_CEILING = 10;
/** In a larger fleet, the cards only count their clusters. */
const MAX_NAMED_CLUSTERS = 36;

type FleetProps = { readonly fleet: ApiFleet; readonly apps?: AppMap; readonly canManage: boolean };

export function FleetPage({ fleet, apps, canManage }: FleetProps): ReactElement {
  useTitle("Fleet");
  const { shards, clusters } = fleet;
  const ceiling = Math.max(
    LOWEST_CEILING,
    ...shards.map((shard) => Math.max(shard.queueDepth, ...shard.queueDepthHistory)),
  );
  return (
    <>
      <div className="line">
        <h1 className="grow">Fleet</h1>
        <span className="muted">{fleet.leader ? `Led by ${fleet.leader}` : "No coordinator leads"}</span>
      </div>
      {fleet.problem && (
        <Notice tone="warn" title="This view may be out of date">
          {fleet.problem}
        </Notice>
      )}
      <Totals fleet={fleet} apps={apps} />
      <Unserved clusters={clusters.filter(isUnserved)} canManage={canManage} />
      <Failing clusters={clusters.filter(isFailing)} />
      <GoneDrains ids={fleet.drainedAndGone ?? []} allowed={canManage} />
      {shards.length === 0 && (
        <div className="card">
          <Empty title="No shards have joined">
            Start one with <code>flotilla shard --id NAME</code>, or raise <code>shard.replicas</code> in the
            chart.
          </Empty>
        </div>
      )}
      <section className="shards" aria-label="Shards">
        {orderShards(shards).map((shard) => (
          <ShardCard
            key={shard.id}
            shard={shard}
            stepMs={fleet.historyStepMs}
            ceiling={ceiling}
            namesClusters={clusters.length <= MAX_NAMED_CLUSTERS}
            canManage={canManage}
          />
        ))}
      </section>
      <div className="split">
        <Clusters clusters={clusters} canManage={canManage} />
        <Moves moves={fleet.moves} />
      </div>
    </>
  );
}

function Totals({ fleet: { shards, clusters }, apps }: Omit<FleetProps, "canManage">): ReactElement {
  const troubled = useMemo(() => [...(apps?.values() ?? [])].filter(needsAttention).length, [apps]);
  const share = (part: readonly unknown[], whole: readonly unknown[], isAlarming: boolean): ReactElement => (
    <>
      <span className={isAlarming ? "alarm" : undefined}>{formatNumber(part.length)}</span>{" "}
      <small>of {formatNumber(whole.length)}</small>
    </>
  );
  const active = shards.filter(({ state }) => state === "active");
  const owned = clusters.filter(({ shard }) => shard);
  return (
    <dl className="totals">
      <Fact title="Active shards">{share(active, shards, shards.some(isUnwell))}</Fact>
      <Fact title="Owned clusters">{share(owned, clusters, clusters.some(isUnserved))}</Fact>
      <Fact title="Queued work">
        {formatNumber(shards.reduce((sum, { queueDepth }) => sum + queueDepth, 0))}
      </Fact>
      {apps && (
        <>
          <Fact title="Applications">
            <Link href="/apps">{formatNumber(apps.size)}</Link>
          </Fact>
          <Fact title="Need attention">
            <Link href="/apps?attention=yes" className={troubled > 0 ? "alarm" : undefined}>
              {formatNumber(troubled)}
            </Link>
          </Fact>
        </>
      )}
    </dl>
  );
}
