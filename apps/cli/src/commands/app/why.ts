import type { Command } from "commander";
import { examples } from "../../program/help.ts";
import { addCoordinatorOptions, addHubOptions, outputOption } from "../../program/options.ts";
import { onApp } from "./shared.ts";

export function addWhy(program: Command): void {
  const command = onApp(program, "why", "Explain what an app is waiting for, and what to do about it")
    .addOption(outputOption())
    .addHelpText(
      "after",
      examples(["With its shard, queue and cache", "flotilla why web --server 127.0.0.1:8080"]),
    )
    .action(async (name, options) => (await import("../../app/why.ts")).why(name, options));
  addHubOptions(addCoordinatorOptions(command));
}
