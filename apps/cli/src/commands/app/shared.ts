import { type Command, Option } from "commander";
import { labelSelector, nonEmpty, repeatable, timeoutOption } from "../../program/options.ts";

const APP = "the app, as NAME or NAMESPACE/NAME";
export const SYNC_TIMEOUT_S = 600;
export const SHORT_TIMEOUT_S = 120;

export function selecting(command: Command): Command {
  return command
    .option("-l, --selector <labels>", "select apps by label, such as tier=web,env!=prod", labelSelector)
    .addOption(
      new Option(
        `${command.name() === "list" ? "-p, " : ""}--project <name>`,
        "select a project's apps (repeatable)",
      ).argParser(repeatable(nonEmpty)),
    );
}

export function onApps(app: Command, name: string, description: string): Command {
  return selecting(app.command(name).description(description).argument("[app...]", APP));
}

export function onApp(parent: Command, name: string, description: string): Command {
  return parent.command(name).description(description).argument("<app>", APP);
}

export function refreshing(command: Command): Command {
  return command
    .option("--refresh", "look for new commits first")
    .option("--hard-refresh", "also render again, ignoring the cache")
    .addOption(timeoutOption(SHORT_TIMEOUT_S));
}
