import { type Command, Option } from "commander";
import { examples } from "../program/help.ts";
import {
  addCoordinatorOptions,
  addHubOptions,
  durationMs,
  labelSelector,
  nonEmpty,
  outputOption,
  timeoutOption,
} from "../program/options.ts";

const HANDOVER_TIMEOUT_S = 900;
const WAIT_S = 20;

export function register(program: Command): void {
  const migrate = program
    .command("migrate")
    .description("Compare with a running Argo CD, and move clusters over and back");
  migrate
    .command("status")
    .description("Show whether Flotilla would do what Argo CD does, for each app and set")
    .argument("[app]", "show this app's diff instead", nonEmpty)
    .option("--cluster <name>", "only this cluster's apps", nonEmpty)
    .addOption(outputOption("wide"))
    .addHelpText(
      "after",
      examples(
        ["Everything", "flotilla migrate status"],
        ["What differs in one app", "flotilla migrate status web"],
      ),
    )
    .action(async (app, options) => (await import("../migrate/status.ts")).status(app, options));
  handover(
    migrate,
    "take",
    "Take clusters from Argo CD, if all their apps are the same",
    "although apps differ or syncs run",
  )
    .addOption(
      new Option(
        "--settle <seconds>",
        "how long to sit out Argo CD's queued work (default: as long as it can take)",
      ).argParser(durationMs),
    )
    .action(async (names, options) => (await import("../migrate/move.ts")).move("take", names, options));
  handover(
    migrate,
    "release",
    "Give clusters back to Argo CD",
    "although syncs run, deletions are held, or no shard confirms that it has stopped",
  ).action(async (names, options) => (await import("../migrate/move.ts")).move("release", names, options));
  for (const command of migrate.commands) addCoordinatorOptions(addHubOptions(command));
}

function handover(migrate: Command, name: string, description: string, forced: string): Command {
  return migrate
    .command(name)
    .description(description)
    .argument("[cluster...]", "their names")
    .option("-l, --selector <labels>", "select clusters by the labels of their Secrets", labelSelector)
    .option("--appsets", "move all ApplicationSets, instead of clusters")
    .option("--dry-run", "only say what would happen")
    .option("--force", `go ahead ${forced}`)
    .addOption(
      new Option("--wait <seconds>", "how long to wait for a quiet moment before refusing")
        .argParser(durationMs)
        .default(WAIT_S * 1000, String(WAIT_S)),
    )
    .addOption(timeoutOption(HANDOVER_TIMEOUT_S))
    .addHelpText(
      "after",
      examples(
        ["One cluster", `flotilla migrate ${name} staging`],
        ["Several", `flotilla migrate ${name} -l env=dev --dry-run`],
        ["The ApplicationSets", `flotilla migrate ${name} --appsets`],
      ),
    );
}
