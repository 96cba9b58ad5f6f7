import { runService } from "@flotilla/runtime";
import { controllerFlags, createControllers } from "./controllers.ts";
import { serveShard, shardFlags } from "./ownership/service.ts";

await runService(
  {
    name: "shard",
    summary: "Keeps its share of the clusters in step with Git.",
    flags: { ...shardFlags, ...controllerFlags },
  },
  (flags, service) => serveShard(flags, service, (context) => createControllers(flags, context)),
);
