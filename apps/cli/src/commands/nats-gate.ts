import type { Command } from "commander";
import { addHubOptions, nonEmpty } from "../program/options.ts";

export function register(program: Command): void {
  const command = program
    .command("nats-gate", { hidden: true })
    .description(
      "The init container of the chart's NATS pods. It ends once this pod's server can start without cutting " +
        "off older pods and without making a second store. For that it may delete the release's other NATS pods.",
    )
    .requiredOption("--pod <name>", "this NATS pod", nonEmpty)
    .requiredOption("--release <name>", "the Helm release that it belongs to", nonEmpty)
    .action(async (options) => (await import("../nats-gate/run.ts")).passGate(options));
  addHubOptions(command);
}
