import { runService } from "@flotilla/runtime";
import { serveShard, shardFlags } from "./ownership/service.ts";
import { createWorkers, workerFlags } from "./workers.ts";

await runService(
  {
    name: "shard",
    summary: "Keeps its share of the clusters in step with Git.",
    flags: { ...shardFlags, ...workerFlags },
  },
  (flags, service) => serveShard(flags, service, (context) => createWorkers(flags, context)),
);
