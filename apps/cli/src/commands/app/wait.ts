import { type Command, Option } from "commander";
import { examples } from "../../program/help.ts";
import { addHubOptions, outputOption, timeoutOption } from "../../program/options.ts";
import { onApps, SYNC_TIMEOUT_S } from "./shared.ts";

export function addWait(app: Command): void {
  const states = ["sync", "health", "suspended", "degraded", "operation"];
  const command = onApps(app, "wait", "Wait until apps are Synced and Healthy, with no operation left")
    .addOption(timeoutOption(SYNC_TIMEOUT_S))
    .addOption(outputOption())
    .optionsGroup("Or wait only for:")
    .option("--sync", "Synced")
    .option("--health", "Healthy")
    .option("--suspended", "Suspended; with --health, either will do")
    .option("--degraded", "Degraded; with --health, either will do")
    .option("--operation", "no operation in progress")
    .addOption(new Option("--delete", "the app to be gone").conflicts(states))
    .addHelpText(
      "after",
      examples(["Give a rollout five minutes", "flotilla app wait web --health --timeout 5m"]),
    )
    .action(async (names, options) => (await import("../../app/wait.ts")).wait(names, options));
  addHubOptions(command);
}
