import { test } from "vitest";
import * as outages from "../../support/failover/outage-drills.ts";
import * as shards from "../../support/failover/shard-drills.ts";
import { worldForTest } from "../../support/index.ts";

test.each([
  [
    "a killed shard's clusters move, with the reason in the log, the metrics and the view",
    shards.killedShard,
  ],
  ["a frozen shard's clusters move, and when it wakes it writes to none of them", shards.frozenShard],
  ["a wedged shard loses its clusters, fails its liveness probe, and rejoins once freed", shards.wedgedShard],
  ["a shard whose hub requests hang loses its clusters", shards.shardWithoutHub],
  ["a shard whose hub writes alone hang loses its clusters", shards.shardWithoutHubWrites],
  ["a cluster moves when only its owner cannot reach it", shards.shardWithoutCluster],
  ["a hanging cluster, a slow first list and idleness evict no shard", shards.hangingCluster],
  ["a fourth shard takes a fair share of 24 clusters in few moves", shards.scaleOut],
  ["a rolling restart loses no operation and repeats no hook", shards.rollingRestart],
  [
    "an outage of the coordinator, NATS, Redis or the repo-server moves and deletes nothing",
    outages.serviceOutages,
  ],
  ["an outage of Git or the hub moves nothing", outages.gitAndHubOutages],
  ["writes to the hub that hang for every shard move nothing", outages.hubWriteOutage],
  ["losing one of three NATS nodes moves nothing", outages.natsNodeLoss],
  ["commits land while any one NATS node is frozen, and nothing moves", outages.natsNodeFreeze],
])("%s", async (_, drill) => {
  await drill(await worldForTest({ clusters: 0 }));
});
