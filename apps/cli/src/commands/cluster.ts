import type { Command } from "commander";
import { examples } from "../program/help.ts";
import {
  addCoordinatorOptions,
  addHubOptions,
  keyValue,
  nonEmpty,
  outputOption,
  repeatable,
} from "../program/options.ts";

export function register(program: Command): void {
  const cluster = program.command("cluster").description("List and register destination clusters");
  for (const add of [addList, addAdd, addRetry]) add(cluster);
}

function addList(cluster: Command): void {
  const command = cluster
    .command("list")
    .description("List the registered clusters; with --server, also their shards and caches")
    .addOption(outputOption("wide", "name"))
    .action(async (options) => (await import("../cluster/list.ts")).list(options));
  addCoordinatorOptions(addHubOptions(command));
}

function addAdd(cluster: Command): void {
  const command = cluster
    .command("add")
    .description("Give Flotilla a service account in a cluster, and register it on the hub")
    .argument("<context>", "the kubeconfig context of the cluster to add", nonEmpty)
    .option("--name <name>", "what to call it (default: the context's name)", nonEmpty)
    .option("--label <key=value>", "a label, which generators can select (repeatable)", repeatable(keyValue))
    .option("--annotation <key=value>", "an annotation (repeatable)", repeatable(keyValue))
    .option("--project <name>", "the project that it belongs to", nonEmpty)
    .option("--shard <shard>", "the shard that it prefers", nonEmpty)
    .option("--upsert", "update it if it is registered already")
    .option("-y, --yes", "do not ask")
    .optionsGroup("The cluster:")
    .option(
      "--cluster-kubeconfig <file>",
      "where to find the context (default: the hub's kubeconfig)",
      nonEmpty,
    )
    .option("--cluster-server <url>", "its address from the shards (default: the context's)", nonEmpty)
    .option("--cluster-namespace <name>", "manage only this namespace (repeatable)", repeatable(nonEmpty))
    .option("--service-account <name>", "use this account as it is, instead of creating one", nonEmpty)
    .option("--system-namespace <name>", "the service account's namespace", nonEmpty, "kube-system")
    .addHelpText(
      "after",
      examples(
        ["All of a cluster", "flotilla cluster add prod-eu --context hub --label env=prod"],
        [
          "Two namespaces of it",
          "flotilla cluster add prod-eu --cluster-namespace web --cluster-namespace db",
        ],
      ),
    )
    .action(async (context, options) => (await import("../cluster/add.ts")).add(context, options));
  addHubOptions(command);
}

function addRetry(cluster: Command): void {
  const command = cluster
    .command("retry")
    .description("Try a quarantined cluster again now")
    .argument("<cluster>", "its name", nonEmpty)
    .action(async (name, options) => (await import("../fleet/drain.ts")).retryCluster(name, options));
  addCoordinatorOptions(command);
}
