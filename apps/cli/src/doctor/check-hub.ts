import { HIDDEN_DIRECTORIES_KEY } from "@flotilla/appset";
import { isRunningArgoController, type Workload } from "@flotilla/hub";
import type { Finding } from "./finding.ts";
import { containersOf, type Installation } from "./installation.ts";

/** Keys of argocd-cm that change what Argo CD's controllers do, and that Flotilla does not read. */
const IGNORED_CONFIG = [
  /^kustomize\.(path|version|buildOptions)\./,
  /^resource\.(customLabels|(in|ex)cludeEventLabelKeys)$/,
  /^application\.allowedNodeLabels$/,
];

/** The controllers' and the repo-server's own parameters. */
const COMPONENT_PARAMS = /^(controller|applicationsetcontroller|reposerver)\./;
const READ_PARAMS = new Set([
  "reposerver.plugin.sidecars",
  "reposerver.plugin.tar.exclusions",
  "reposerver.plugin.use.manifest.generate.paths",
  "controller.diff.server.side",
  "controller.resource.health.persist",
  "controller.sync.timeout.seconds",
  HIDDEN_DIRECTORIES_KEY,
  ...[
    "namespaces",
    "policy",
    "enable.policy.override",
    "dryrun",
    "enable.progressive.syncs",
    "enable.new.git.file.globbing",
    "enable.scm.providers",
    "allowed.scm.providers",
    "enable.tokenref.strict.mode",
    "global.preserved.labels",
    "global.preserved.annotations",
    "requeue.after",
  ].map((key) => `applicationsetcontroller.${key}`),
]);

/** How a controller is deployed, as opposed to what it does. */
const PLUMBING = /^--(metrics|probe|webhook)-(port|addr)$|^--log|^ARGOCD_CONTROLLER_REPLICAS$/;

/** The one setting of Argo CD's repo-server whose loss would delete Applications. */
const HIDDEN_DIRECTORIES = /include.hidden.directories/i;

/** The address in the chart's values-beside-argocd.yaml. */
const PROFILE_REDIS = "argocd-redis:6379";

export function checkHub(installation: Installation): Finding[] {
  const { namespace, workloads, unread, problems, hasConfig, apps, settings } = installation;
  const running = workloads
    .filter(isRunningArgoController)
    .map(({ kind, metadata }) => `${kind.toLowerCase()}/${metadata.name}`);
  const keysOf = (data: Readonly<Record<string, string>>): string[] =>
    Object.keys(data).filter((key) => data[key]?.trim());
  return [
    {
      level: "blocker",
      code: "not-checked",
      message: "You may not list these, so this report is incomplete",
      advice: "Run it again with more rights.",
      subjects: unread,
    },
    {
      level: "blocker",
      code: "no-installation",
      message: "There is no argocd-cm and no Application here",
      advice: "Name Argo CD's namespace with --namespace.",
      subjects: hasConfig || apps.length > 0 || unread.length > 0 ? [] : [`namespace ${namespace}`],
    },
    {
      level: "blocker",
      code: "argo-controllers",
      message: "Argo CD's controllers are running, so Flotilla deploys only to clusters that it has taken",
      advice: `See flotilla migrate status. As the last step, run: kubectl -n ${namespace} scale --replicas 0 ${running.join(" ")}`,
      subjects: running,
    },
    {
      level: "blocker",
      code: "settings",
      message: "These settings cannot be read, which stops every sync",
      advice: "Correct them in argocd-cm or argocd-cmd-params-cm.",
      subjects: problems,
    },
    {
      level: "warning",
      code: "ignored-config",
      message: "These keys of argocd-cm have no effect",
      advice: "Remove them, or keep them in case you return to Argo CD.",
      subjects: keysOf(settings.config).filter((key) => IGNORED_CONFIG.some((pattern) => pattern.test(key))),
    },
    {
      level: "warning",
      code: "controller-settings",
      message: "These are set on a controller itself, where Flotilla does not look",
      advice:
        "Move each to argocd-cmd-params-cm or to a flag, and a proxy to the chart's extraEnv. An ApplicationSet policy left behind allows deletions.",
      subjects: workloads.flatMap((workload) =>
        ownSettings(workload).filter((one) => isArgoController(workload) || HIDDEN_DIRECTORIES.test(one)),
      ),
    },
    {
      level: "warning",
      code: "redis-address",
      message: `Argo CD's Redis is not ${PROFILE_REDIS}, where the chart's profile writes trees and diffs`,
      advice: "Set the chart's redis.external values to the Redis that Argo CD's server reads.",
      subjects: Object.entries({ "redis.server": PROFILE_REDIS, "redis.db": "0" })
        .filter(([key, expected]) => (settings.params[key]?.trim() || expected) !== expected)
        .map(([key]) => `${key}: ${settings.params[key]}`),
    },
    {
      level: "note",
      code: "default-exclusions",
      message: "Without resource.exclusions, Flotilla leaves some busy kinds unwatched",
      advice: 'docs/cache.md lists them. Set resource.exclusions to "[]" to watch them all.',
      subjects: hasConfig && settings.resourceExclusions === undefined ? ["argocd-cm"] : [],
    },
    {
      level: "warning",
      code: "ignored-params",
      message: "These keys of argocd-cmd-params-cm have no effect",
      advice: "Flotilla's services take flags instead: see docs/settings.md.",
      subjects: keysOf(settings.params).filter((key) => COMPONENT_PARAMS.test(key) && !READ_PARAMS.has(key)),
    },
  ];
}

function isArgoController({ metadata }: Workload): boolean {
  return isRunningArgoController({ metadata, spec: { replicas: 1 } });
}

/** Names only: a value may be a credential. */
function ownSettings(workload: Workload): string[] {
  const { command = [], args = [], env = [] } = containersOf(workload)[0] ?? {};
  const flags = [...command, ...args].flatMap((word) => /^--[\w-]+/.exec(word)?.[0] ?? []);
  const variables = env
    .filter(({ name, value }) => value && /^(ARGOCD_|HTTPS?_PROXY$)/i.test(name))
    .map(({ name }) => name);
  return [...flags, ...variables]
    .filter((name) => !PLUMBING.test(name))
    .map((name) => `${workload.metadata.name}: ${name}`);
}
