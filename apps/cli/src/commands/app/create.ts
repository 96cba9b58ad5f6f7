import { type Command, Option } from "commander";
import { creating } from "../../program/creating.ts";
import { examples } from "../../program/help.ts";
import {
  addHubOptions,
  amount,
  annotation,
  durationMs,
  integer,
  keyValue,
  label,
  nonEmpty,
  repeatable,
} from "../../program/options.ts";

const texts = repeatable(nonEmpty);
const pairs = repeatable(keyValue);

export function addCreate(app: Command): void {
  const command = app
    .command("create")
    .description("Create an app from flags, or the apps of a file")
    .argument("[name]", "NAME or NAMESPACE/NAME", nonEmpty)
    .option("-f, --file <file>", "take the apps from this YAML or JSON; - is standard input", nonEmpty)
    .option("-N, --app-namespace <name>", "the app's own namespace (default: the hub's)", nonEmpty)
    .option("-l, --label <key=value>", "a label (repeatable)", repeatable(label))
    .option("--annotations <key=value>", "an annotation (repeatable)", repeatable(annotation))
    .option("--set-finalizer", "deleting the app with kubectl deletes its resources too")
    .option("--validate", "check the project and the cluster first", true)
    .option("--no-validate", "create it even if they do not exist or allow it");
  creating(command, "the Application");
  const general = command.options.length;
  for (const add of [addPlaces, addPolicy, addHelm, addKustomize, addDirectory]) add(command);
  const specFlags = command.options.slice(general);
  addHubOptions(command)
    .addHelpText(
      "after",
      examples(
        [
          "A folder, kept in step",
          "flotilla app create web --repo https://git.example.com/shop.git --path web \\\n    --dest-name prod-eu --dest-namespace web --sync-policy automated --auto-prune",
        ],
        [
          "As YAML, to commit",
          "flotilla app create cache --repo https://charts.example.com --helm-chart redis --revision 1.2.3 \\\n    --dest-name prod-eu --dest-namespace cache -o yaml",
        ],
      ),
    )
    .action(async (name, options) => {
      const typed = specFlags.filter((flag) => command.getOptionValueSource(flag.attributeName()) === "cli");
      await (await import("../../app/create.ts")).create(
        name,
        options,
        typed.map((flag) => `--${flag.name()}`),
      );
    });
}

function addPlaces(command: Command): void {
  command
    .optionsGroup("Source and destination:")
    .option("--repo <url>", "a Git, Helm or OCI repository", nonEmpty)
    .option("--path <folder>", "a folder of it; . is the root", nonEmpty)
    .addOption(new Option("--helm-chart <name>", "or a chart of it").argParser(nonEmpty).conflicts("path"))
    .option("--revision <revision>", "a branch, tag, commit or chart version (default: HEAD)", nonEmpty)
    .option("--dest-name <name>", "the cluster, by name", nonEmpty)
    .addOption(new Option("--dest-server <url>", "or by URL").argParser(nonEmpty).conflicts("destName"))
    .option("--dest-namespace <name>", "the namespace there", nonEmpty)
    .option("--project <name>", 'its project (default: "default")', nonEmpty);
}

function addPolicy(command: Command): void {
  command
    .optionsGroup("Syncing:")
    .addOption(
      new Option("--sync-policy <policy>", "whether new commits are deployed unasked").choices([
        "manual",
        "none",
        "automated",
        "auto",
        "automatic",
      ]),
    )
    .option("--auto-prune", "automated syncs delete what the source no longer has")
    .option("--self-heal", "automated syncs undo changes made by hand")
    .option("--allow-empty", "automated syncs may delete everything")
    .option("--sync-option <name=value>", "such as CreateNamespace=true (repeatable)", pairs)
    .option("--sync-retry-limit <n>", "retries after a failure; -1 is no limit", integer)
    .option("--sync-retry-backoff-duration <time>", "the first delay (default: 5s)", durationMs)
    .option("--sync-retry-backoff-max-duration <time>", "the longest delay (default: 3m)", durationMs)
    .option("--sync-retry-backoff-factor <n>", "how the delay grows (default: 2)", amount)
    .option("--revision-history-limit <n>", "how many deployments to remember (default: 10)", amount);
}

function addHelm(command: Command): void {
  command
    .optionsGroup("Helm:")
    .option("--values <file>", "a value file in the repository (repeatable)", texts)
    .option("--values-literal-file <file>", "a local file of values, copied into the app", nonEmpty)
    .option("--ignore-missing-value-files", "pass over value files that do not exist")
    .option("--helm-set <name=value>", "a parameter (repeatable)", pairs)
    .option("--helm-set-string <name=value>", "a parameter that stays a string (repeatable)", pairs)
    .option("--helm-set-file <name=path>", "a parameter from a file in the repository (repeatable)", pairs)
    .option("--release-name <name>", "the release (default: the app's name)", nonEmpty)
    .option("--helm-namespace <name>", "the release's namespace (default: the destination's)", nonEmpty)
    .option("--helm-kube-version <version>", "render for this Kubernetes version", nonEmpty)
    .option("--helm-api-versions <group/version>", "render as if this API were served (repeatable)", texts)
    .option("--helm-pass-credentials", "send the repository's login to wherever its charts are kept")
    .option("--helm-skip-crds", "leave out the chart's crds folder")
    .option("--helm-skip-tests", "leave out its tests")
    .option("--helm-skip-schema-validation", "do not check values against its schema");
}

function addKustomize(command: Command): void {
  command
    .optionsGroup("Kustomize:")
    .option("--nameprefix <text>", "put this before each name", nonEmpty)
    .option("--namesuffix <text>", "put this after each name", nonEmpty)
    .option("--kustomize-namespace <name>", "move every object to this namespace", nonEmpty)
    .option("--kustomize-image <image>", "such as web:1.2 or web=example.com/web:1.2 (repeatable)", texts)
    .option("--kustomize-replica <name=count>", "a workload's replicas (repeatable)", pairs)
    .option("--kustomize-common-label <key=value>", "a label for every object (repeatable)", pairs)
    .option("--kustomize-common-annotation <key=value>", "an annotation for every object (repeatable)", pairs)
    .option("--kustomize-force-common-label", "replace labels that the kustomization sets")
    .option("--kustomize-force-common-annotation", "replace annotations that it sets")
    .option("--kustomize-label-without-selector", "keep those labels out of selectors");
}

function addDirectory(command: Command): void {
  command
    .optionsGroup("Plain folders and Jsonnet:")
    .option("--directory-recurse", "read subfolders too")
    .option("--directory-include <glob>", "read only the files that match", nonEmpty)
    .option("--directory-exclude <glob>", "leave out the files that match", nonEmpty)
    .option("--jsonnet-ext-var-str <name=text>", "an external variable (repeatable)", pairs)
    .option("--jsonnet-ext-var-code <name=code>", "one that is code (repeatable)", pairs)
    .option("--jsonnet-tla-str <name=text>", "a top-level argument (repeatable)", pairs)
    .option("--jsonnet-tla-code <name=code>", "one that is code (repeatable)", pairs)
    .option("--jsonnet-libs <folder>", "a library folder, from the repository's root (repeatable)", texts);
}
