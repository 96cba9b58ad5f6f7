import type { Command } from "commander";
import { examples } from "../program/help.ts";
import {
  addHubOptions,
  labelSelector,
  nonEmpty,
  outputOption,
  repeatable,
  timeoutOption,
} from "../program/options.ts";

export function register(program: Command): void {
  const appset = program
    .command("appset")
    .description("Inspect and try out ApplicationSets, and approve their held deletions");
  appset
    .command("list")
    .description("List ApplicationSets, with the state of their apps")
    .option("-l, --selector <labels>", "select sets by label", labelSelector)
    .option(
      "-p, --project <name>",
      "only sets whose template names this project (repeatable)",
      repeatable(nonEmpty),
    )
    .option("-A, --all-namespaces", "look in every namespace of the hub")
    .addOption(outputOption("wide", "name"))
    .action(async (options) => (await import("../appset/look.ts")).list(options));
  appset
    .command("get")
    .description("Show an ApplicationSet's apps, conditions and held deletions")
    .argument("<appset>", "NAME or NAMESPACE/NAME", nonEmpty)
    .addOption(outputOption())
    .action(async (name, options) => (await import("../appset/look.ts")).get(name, options));
  appset
    .command("preview")
    .description(
      "Show what the ApplicationSets in a file would create, change and delete; nothing is written",
    )
    .argument("<file>", "YAML or JSON; - is standard input", nonEmpty)
    .addOption(outputOption())
    .addOption(timeoutOption(300))
    .addHelpText("after", examples(["Before a change is merged", "flotilla appset preview addons.yaml"]))
    .action(async (file, options) => (await import("../appset/preview.ts")).preview(file, options));
  appset
    .command("approve")
    .description("Let an ApplicationSet delete the Applications that the brake holds")
    .argument("<appset>", "NAME or NAMESPACE/NAME", nonEmpty)
    .option("--id <digest>", "approve only if the held list is this one, without asking", nonEmpty)
    .option("-y, --yes", "do not ask")
    .option("--dry-run", "only list what is held")
    .addHelpText("after", examples(["See the list, then confirm", "flotilla appset approve addons"]))
    .action(async (name, options) => (await import("../appset/approve.ts")).approve(name, options));
  for (const command of appset.commands) addHubOptions(command);
}
