import type { Command } from "commander";
import { examples } from "../program/help.ts";
import { addCoordinatorOptions, nonEmpty, outputOption, timeoutOption } from "../program/options.ts";

export function register(program: Command): void {
  const fleet = program.command("fleet").description("See the shards, and take them out of service");
  fleet
    .command("status")
    .description("Show the shards, clusters that need attention, and the latest moves")
    .addOption(outputOption("wide"))
    .addHelpText("after", examples(["On this machine", "flotilla fleet status --server 127.0.0.1:8080"]))
    .action(async (options) => (await import("../fleet/status.ts")).status(options));
  fleet
    .command("drain")
    .description("Move a shard's clusters to the others, and wait until it has none")
    .argument("<shard>", "the shard's id", nonEmpty)
    .option("--async", "return once the request is made")
    .addOption(timeoutOption(600))
    .addHelpText("after", examples(["Before work on its node", "flotilla fleet drain flotilla-shard-2"]))
    .action(async (id, options) => (await import("../fleet/drain.ts")).drain(id, options));
  fleet
    .command("undrain")
    .description("Let a drained shard take clusters again")
    .argument("<shard>", "the shard's id", nonEmpty)
    .action(async (id, options) => (await import("../fleet/drain.ts")).undrain(id, options));
  for (const command of fleet.commands) addCoordinatorOptions(command);
}
