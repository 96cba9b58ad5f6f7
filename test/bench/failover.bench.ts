import { flag, splitList } from "@flotilla/runtime";
import {
  gitAndHubOutages,
  hubWriteOutage,
  natsNodeFreeze,
  natsNodeLoss,
  serviceOutages,
} from "../support/failover/outage-drills.ts";
import * as shards from "../support/failover/shard-drills.ts";
import { World } from "../support/world.ts";
import { defineBenchmark, FLOTILLA, onFreshStack } from "./support/index.ts";

const DRILLS = {
  kill: shards.killedShard,
  freeze: shards.frozenShard,
  wedge: shards.wedgedShard,
  "lose-hub": shards.shardWithoutHub,
  "lose-hub-writes": shards.shardWithoutHubWrites,
  "lose-cluster": shards.shardWithoutCluster,
  "hanging-cluster": shards.hangingCluster,
  "scale-out": shards.scaleOut,
  "rolling-restart": shards.rollingRestart,
  outages: serviceOutages,
  "git-and-hub": gitAndHubOutages,
  "hub-writes": hubWriteOutage,
  "nats-node": natsNodeLoss,
  "nats-freeze": natsNodeFreeze,
};
const NAMES = Object.keys(DRILLS) as (keyof typeof DRILLS)[];

export default defineBenchmark({
  summary: "How long clusters go unserved when shards, NATS and other parts fail, on default settings.",
  flags: {
    drills: flag.custom("The drills to run.", NAMES.join(), (text) =>
      splitList(text).map(flag.choice("", NAMES, "kill").parse),
    ),
  },
  run: (flags, { progress, record }) =>
    onFreshStack({ clusters: 0, workloads: true }, async ({ plane }) => {
      for (const name of flags.drills) {
        progress(name);
        const world = await World.create({ plane: plane.access, clusters: 0 });
        try {
          const times = await DRILLS[name](world);
          for (const [metric, seconds] of Object.entries(times)) record(FLOTILLA, metric, seconds, "s");
        } catch (error) {
          console.error(await world.diagnostics());
          throw error;
        } finally {
          await world.close();
        }
      }
    }),
});
