import { type ApiShard, formatDuration } from "@flotilla/proto";
import { memo, type ReactElement } from "react";
import { Badge, toneOf } from "../ui/badge.tsx";
import { count, formatBytes, formatNumber } from "../ui/format.ts";
import { clusterUrl, Link } from "../ui/router.tsx";
import { Fact } from "../ui/states.tsx";
import { DrainSwitch } from "./drain.tsx";
import { QueueChart } from "./queue-chart.tsx";

type CardProps = {
  readonly shard: ApiShard;
  readonly stepMs: number;
  readonly ceiling: number;
  readonly namesClusters: boolean;
  readonly canManage: boolean;
};

export const ShardCard = memo(function ShardCard({
  shard,
  stepMs,
  ceiling,
  namesClusters,
  canManage,
}: CardProps): ReactElement {
  const { id, state, drained, clusters } = shard;
  return (
    <article className={`card shard ${toneOf(state)}`} aria-label={`Shard ${id}`}>
      <header>
        <h3>{id}</h3>
        <Badge word={state} />
        {drained && state !== "draining" && state !== "drained" && <Badge word="drained" />}
        <span className="grow" />
        <DrainSwitch shard={shard} allowed={canManage} />
      </header>
      {shard.expired ? (
        <p className="muted">
          Its last heartbeat was {formatDuration(shard.heartbeatAgeMs)} ago, so it has no queue depth or other
          figures.
        </p>
      ) : (
        <Figures shard={shard} stepMs={stepMs} ceiling={ceiling} />
      )}
      <ul className="chips" aria-label="Clusters">
        {namesClusters &&
          clusters.map((name) => (
            <li key={name}>
              <Link href={clusterUrl(name)}>{name}</Link>
            </li>
          ))}
        {!namesClusters && clusters.length > 0 && (
          <li>
            <Link href={`/?${new URLSearchParams({ search: id })}#clusters`}>
              {count(clusters.length, "cluster")}
            </Link>
          </li>
        )}
        {clusters.length === 0 && <li className="muted">No clusters</li>}
      </ul>
      {shard.reason && <p className="reason">{shard.reason}</p>}
    </article>
  );
});

function Figures({ shard, stepMs, ceiling }: Pick<CardProps, "shard" | "stepMs" | "ceiling">): ReactElement {
  const { memoryBytes, memoryBudgetBytes } = shard;
  // The last sample can be a step old, and the line should end at the figure above it.
  const history = [...shard.queueDepthHistory.slice(0, -1), shard.queueDepth];
  return (
    <>
      <dl className="facts">
        <Fact title="Queue depth">
          <span className="figure">{formatNumber(shard.queueDepth)}</span>
        </Fact>
        <Fact title="Oldest item">{shard.queueDepth > 0 ? formatDuration(shard.oldestReadyMs) : "none"}</Fact>
        <Fact title="Throughput">{formatNumber(shard.throughputPerSecond)}/s</Fact>
        <Fact title="Heartbeat">{formatDuration(shard.heartbeatAgeMs)} ago</Fact>
      </dl>
      <QueueChart history={history} stepMs={stepMs} ceiling={ceiling} />
      <div className="memory">
        <span className="muted">Memory</span>
        {memoryBudgetBytes ? (
          <meter
            aria-label="Memory against budget"
            value={memoryBytes / memoryBudgetBytes}
            low={0.75}
            high={0.9}
            optimum={0}
          />
        ) : (
          <span className="grow" />
        )}
        {formatBytes(memoryBytes)}
        {memoryBudgetBytes ? ` of ${formatBytes(memoryBudgetBytes)}` : ""}
      </div>
    </>
  );
}
