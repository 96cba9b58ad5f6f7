import { type Command, Option } from "commander";
import { examples } from "../../program/help.ts";
import { addCoordinatorOptions, addHubOptions, outputOption } from "../../program/options.ts";
import { onApp } from "./shared.ts";

export function addManifests(app: Command): void {
  const command = onApp(app, "manifests", "Print an app's manifests, with the values of Secrets masked")
    .addOption(
      new Option("--source <from>", "as last rendered, or as in the cluster")
        .choices(["git", "live"])
        .default("git"),
    )
    .addOption(outputOption())
    .addHelpText("after", examples(["What the cluster holds", "flotilla app manifests web --source live"]))
    .action(async (name, options) => (await import("../../app/manifests.ts")).manifests(name, options));
  addHubOptions(addCoordinatorOptions(command));
}
