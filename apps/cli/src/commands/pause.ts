import { type Command, Option } from "commander";
import { usageError } from "../program/errors.ts";
import { examples } from "../program/help.ts";
import {
  addHubOptions,
  clusterSelector,
  durationMs,
  invalid,
  nonEmpty,
  outputOption,
} from "../program/options.ts";

function projectName(text: string): string {
  return /^[a-z\d][a-z\d.-]{0,240}$/.test(text) ? text : invalid("Expected a project's name.");
}

/** Without a zone, the same text would be another moment on each machine. */
function moment(text: string): number {
  const ms = /^\d{4}-\d\d-\d\dT\d\d:\d\d(:\d\d)?(Z|[+-]\d\d:\d\d)$/.test(text)
    ? Date.parse(text)
    : Number.NaN;
  return Number.isNaN(ms) ? invalid("Expected a time with its zone, such as 2030-01-02T18:00:00Z.") : ms;
}

function scoped(command: Command): Command {
  return command
    .allowExcessArguments()
    .hook("preAction", ({ args: [name] }) => {
      if (name === undefined) return;
      const label = `flotilla cluster set ${name} --label name=${name}`;
      throw usageError(
        `choose clusters with -l, or a project with --project; to label a cluster, run: ${label}`,
      );
    })
    .option(
      "-l, --selector <labels>",
      "only the clusters with these labels, such as env=prod",
      clusterSelector,
    )
    .addOption(
      new Option("--project <name>", "only this project").argParser(projectName).conflicts("selector"),
    )
    .addOption(outputOption());
}

export function register(program: Command): void {
  const pause = scoped(program.command("pause"))
    .description("Stop automated syncs for the fleet, some clusters or a project")
    .requiredOption("--reason <text>", "why; every view shows it, with your name", nonEmpty)
    .option("--for <time>", "end by itself after this long, such as 2h", durationMs)
    .addOption(new Option("--until <time>", "end by itself at this time").argParser(moment).conflicts("for"))
    .addOption(
      new Option("--timeout <seconds>", "how long to wait for the shards to confirm it")
        .argParser(durationMs)
        .default(5000, "5"),
    )
    .addHelpText(
      "after",
      examples(["Freeze production for the evening", 'flotilla pause -l env=prod --for 6h --reason "sale"']),
    )
    .action(async (options) => (await import("../pause/pause.ts")).pause(options));
  addHubOptions(pause);

  const resume = scoped(program.command("resume"))
    .description("End the pause of the fleet, some clusters or a project")
    .addOption(new Option("--all", "end every pause").conflicts(["selector", "project"]))
    .addOption(
      new Option("--record <key>", "remove this record, such as one that cannot be read")
        .argParser(nonEmpty)
        .conflicts(["selector", "project", "all"]),
    )
    .action(async (options) => (await import("../pause/pause.ts")).resume(options));
  addHubOptions(resume);
}
