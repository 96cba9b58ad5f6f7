import type { Command } from "commander";
import { examples } from "../../program/help.ts";
import { addCoordinatorOptions, addHubOptions, outputOption } from "../../program/options.ts";
import { onApp, refreshing, selecting } from "./shared.ts";

export function addList(app: Command): void {
  const command = selecting(app.command("list").description("List apps"))
    .option("-c, --cluster <name|url>", "only apps that name this destination")
    .option("-r, --repo <url>", "only apps from this repository")
    .option("-A, --all-namespaces", "look in every namespace of the hub")
    .addOption(outputOption("wide", "name"))
    .addHelpText("after", examples(["The web tier, with sources", "flotilla app list -l tier=web -o wide"]))
    .action(async (options) => (await import("../../app/list.ts")).list(options));
  addHubOptions(command);
}

export function addGet(app: Command): void {
  const command = refreshing(onApp(app, "get", "Show an app's state, conditions and resources"))
    .addOption(outputOption("wide"))
    .addHelpText(
      "after",
      examples(
        ["After looking for new commits", "flotilla app get web --refresh"],
        ["With the health of each resource", "flotilla app get web --server 127.0.0.1:8080"],
      ),
    )
    .action(async (name, options) => (await import("../../app/get.ts")).get(name, options));
  addCoordinatorOptions(addHubOptions(command));
}

export function addTree(app: Command): void {
  const command = onApp(app, "tree", "Show an app's resources and all that they own")
    .addOption(outputOption("wide"))
    .addHelpText("after", examples(["With images and pod details", "flotilla app tree web -o wide"]))
    .action(async (name, options) => (await import("../../app/tree.ts")).tree(name, options));
  addHubOptions(addCoordinatorOptions(command));
}

export function addHistory(app: Command): void {
  const command = onApp(app, "history", "List an app's deployments")
    .addOption(outputOption("wide"))
    .action(async (name, options) => (await import("../../app/history.ts")).history(name, options));
  addHubOptions(command);
}
