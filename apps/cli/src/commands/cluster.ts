import type { Command } from "commander";
import { creating } from "../program/creating.ts";
import { examples } from "../program/help.ts";
import {
  addCoordinatorOptions,
  addHubOptions,
  annotation,
  clusterSelector,
  label,
  labelKey,
  nonEmpty,
  outputOption,
  repeatable,
} from "../program/options.ts";

const CLUSTER = "its name or URL";

export function register(program: Command): void {
  const cluster = program.command("cluster").description("Register, inspect and remove destination clusters");
  for (const add of [addList, addGet, addAdd, addSet, addRemove, addRetry]) add(cluster);
}

function addList(cluster: Command): void {
  const command = cluster
    .command("list")
    .description("List the registered clusters; with --server, also their shards and caches")
    .option("-l, --selector <labels>", "select clusters by label, such as env=prod", clusterSelector)
    .addOption(outputOption("wide", "name"))
    .action(async (options) => (await import("../cluster/list.ts")).list(options));
  addCoordinatorOptions(addHubOptions(command));
}

function addGet(cluster: Command): void {
  const command = cluster
    .command("get")
    .description("Show a cluster's registration and apps; with --server, also its shard and cache")
    .argument("<cluster>", CLUSTER, nonEmpty)
    .addOption(outputOption())
    .action(async (name, options) => (await import("../cluster/get.ts")).get(name, options));
  addCoordinatorOptions(addHubOptions(command));
}

function addAdd(cluster: Command): void {
  const command = cluster
    .command("add")
    .description("Give Flotilla a service account in a cluster, and register it on the hub")
    .argument("<context>", "the kubeconfig context of the cluster to add", nonEmpty)
    .option("--name <name>", "what to call it (default: the context's name)", nonEmpty)
    .option("--label <key=value>", "a label, which generators can select (repeatable)", repeatable(label))
    .option("--annotation <key=value>", "an annotation (repeatable)", repeatable(annotation))
    .option("--project <name>", "the project that it belongs to", nonEmpty)
    .option("--shard <shard>", "the shard that it prefers", nonEmpty)
    .option("-y, --yes", "do not ask");
  creating(command, "the hub's Secret")
    .option("--print-account", "print the objects for the cluster instead, and change nothing")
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

function addSet(cluster: Command): void {
  const command = cluster
    .command("set")
    .description("Change a cluster's labels and annotations")
    .argument("<cluster>", CLUSTER, nonEmpty)
    .option("--label <key=value>", "add or change a label; the others stay (repeatable)", repeatable(label))
    .option("--remove-label <key>", "remove a label (repeatable)", repeatable(labelKey))
    .option("--annotation <key=value>", "add or change an annotation (repeatable)", repeatable(annotation))
    .option("--remove-annotation <key>", "remove an annotation (repeatable)", repeatable(nonEmpty))
    .option("--dry-run", "only say what would change")
    .option("-y, --yes", "do not ask, even if an ApplicationSet would lose the cluster")
    .addHelpText(
      "after",
      examples(["Promote it", "flotilla cluster set eu-2 --label env=prod --remove-label canary"]),
    )
    .action(async (name, options) => (await import("../cluster/set.ts")).set(name, options));
  addHubOptions(command);
}

function addRemove(cluster: Command): void {
  const command = cluster
    .command("rm")
    .description("Remove a cluster that no app uses, and the account that `add` made in it")
    .argument("<cluster>", CLUSTER, nonEmpty)
    .option("--dry-run", "only say what would be removed")
    .option("-y, --yes", "do not ask")
    .optionsGroup("The cluster:")
    .option(
      "--cluster-kubeconfig <file>",
      "where to find its context (default: the hub's kubeconfig)",
      nonEmpty,
    )
    .option(
      "--cluster-context <name>",
      "its context (default: the one with its address, or that added it)",
      nonEmpty,
    )
    .option("--keep-account", "do not contact the cluster, and leave the account there")
    .addHelpText(
      "after",
      examples(["One that no longer exists", "flotilla cluster rm old-eu --keep-account"]),
    )
    .action(async (name, options) => (await import("../cluster/remove.ts")).remove(name, options));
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
