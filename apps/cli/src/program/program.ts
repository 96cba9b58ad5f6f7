import { Command } from "commander";
import { version } from "../../../../package.json";
import * as about from "../commands/about.ts";
import * as app from "../commands/app.ts";
import * as appset from "../commands/appset.ts";
import * as cert from "../commands/cert.ts";
import * as cluster from "../commands/cluster.ts";
import * as completion from "../commands/completion.ts";
import * as doctor from "../commands/doctor.ts";
import * as fleet from "../commands/fleet.ts";
import * as health from "../commands/health.ts";
import * as history from "../commands/history.ts";
import * as migrate from "../commands/migrate.ts";
import * as natsGate from "../commands/nats-gate.ts";
import * as pause from "../commands/pause.ts";
import * as preview from "../commands/preview.ts";
import * as render from "../commands/render.ts";
import * as repo from "../commands/repo.ts";
import * as rollout from "../commands/rollout.ts";
import { oneLine } from "../output/text.ts";
import { bindEnvironment } from "./environment.ts";
import { usageError } from "./errors.ts";

const SERVICES = {
  up: "Run a whole fleet on this machine, with sample apps or on your own hub",
  coordinator: "Place clusters on shards; serve ApplicationSets, the API and the dashboard",
  shard: "Keep the clusters that it is given in step with Git",
  "repo-server": "Fetch sources and render manifests",
};

export function createProgram(): Command {
  // Subcommands inherit these settings when they are created, so they come first.
  const program = new Command("flotilla")
    .description("Keep many Kubernetes clusters in step with Git.")
    .exitOverride()
    .configureOutput({
      outputError: (text, write) =>
        write(`flotilla: ${oneLine(withoutValue(text.replace(/^error: /, "")))}\n`),
    });

  program.commandsGroup("Apps:");
  app.register(program);
  appset.register(program);
  preview.register(program);
  rollout.register(program);
  history.register(program);
  program.commandsGroup("Fleet:");
  fleet.register(program);
  pause.register(program);
  cluster.register(program);
  repo.register(program);
  cert.register(program);
  doctor.register(program);
  migrate.register(program);
  program.commandsGroup("Offline:");
  render.register(program);
  health.register(program);
  program.commandsGroup("Services:");
  for (const [name, description] of Object.entries(SERVICES)) listService(program, name, description);
  natsGate.register(program);
  program.commandsGroup("Other:");
  completion.register(program);
  about.register(program);

  program.addHelpText(
    "after",
    "\n--kubeconfig, --context, --namespace, --server and --auth-token may also come before the command.",
  );
  program.addHelpText(
    "afterAll",
    "\nEvery flag also has a variable: --dry-run is FLOTILLA_DRY_RUN. The flag wins.",
  );
  bindEnvironment(program);
  // Added after the binding, since images often set FLOTILLA_VERSION for other reasons.
  return program.version(version, "-V, --version", "print the version");
}

/** A mistyped flag, such as `--pasword=...`, may carry a secret. */
function withoutValue(message: string): string {
  return message.replace(/^(unknown (?:option|command) '-[^=']*)=.*'/s, "$1'");
}

/** bin/flotilla starts the services itself. They are here so that help and completion know them. */
function listService(program: Command, name: string, description: string): void {
  program
    .command(name)
    .description(description)
    .addHelpText("after", `\nFor its flags, run: flotilla ${name} --help`)
    .allowUnknownOption()
    .allowExcessArguments()
    .action(() => {
      throw usageError(`start this service with bin/flotilla ${name}`);
    });
}
