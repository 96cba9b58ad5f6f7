import { type Command, Option } from "commander";
import { typedOnly } from "../../program/environment.ts";
import { examples } from "../../program/help.ts";
import {
  addCoordinatorOptions,
  addHubOptions,
  invalid,
  nonEmpty,
  outputOption,
} from "../../program/options.ts";
import { onApp, refreshing, selecting } from "./shared.ts";

const HEALTHS = ["Healthy", "Suspended", "Progressing", "Missing", "Degraded", "Unknown"];
const SYNCS = ["Synced", "OutOfSync", "Unknown"];

/** Takes a list, in any case. A typo must not read as "no such app". */
function oneOf(words: readonly string[]): (text: string, before?: string[]) => string[] {
  const parse = (text: string): string =>
    words.find((word) => word.toLowerCase() === text.trim().toLowerCase()) ??
    invalid(`Expected one of ${words.join(", ")}.`);
  return (text, before = []) => [...before, ...text.split(",").map(parse)];
}

export function addList(app: Command): void {
  const command = selecting(app.command("list").description("List apps"))
    .option("-c, --cluster <name|url>", "only apps on this cluster", nonEmpty)
    .addOption(
      typedOnly(
        new Option(
          "--health <status>",
          "only apps with this health, such as Degraded (repeatable)",
        ).argParser(oneOf(HEALTHS)),
      ),
    )
    .addOption(
      typedOnly(
        new Option(
          "--sync <status>",
          "only apps with this sync status, such as OutOfSync (repeatable)",
        ).argParser(oneOf(SYNCS)),
      ),
    )
    .option("--attention", "only apps that are unlikely to get well without a person")
    .option("-r, --repo <url>", "only apps from this repository")
    .option("-A, --all-namespaces", "look in every namespace of the hub")
    .addOption(outputOption("wide", "name"))
    .addHelpText("after", examples(["The web tier, with sources", "flotilla app list -l tier=web -o wide"]))
    .action(async (options) => (await import("../../app/list.ts")).list(options));
  addCoordinatorOptions(addHubOptions(command));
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
