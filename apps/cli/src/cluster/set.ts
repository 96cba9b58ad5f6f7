import { Kinds } from "@flotilla/kube";
import {
  type ApplicationSet,
  type Cluster,
  coversApp,
  describePause,
  type LabelSelector,
  matchesSelector,
  ownerSetName,
  type Pause,
  SECRET_TYPE_LABEL,
} from "@flotilla/proto";
import { clusterSelectors } from "../appset/generators.ts";
import { type Hub, withHub } from "../hub/connect.ts";
import { namesOf, servedApps, servedSets } from "../hub/served.ts";
import { readSurroundings } from "../hub/surroundings.ts";
import { note, print } from "../output/print.ts";
import { count, oneLine } from "../output/text.ts";
import { confirm } from "../program/confirm.ts";
import { usageError } from "../program/errors.ts";
import type { HubOptions } from "../program/options.ts";
import { deploysTo, describeLabels, findCluster, inClusterSecret, readClusters } from "./registered.ts";

type Texts = Readonly<Record<string, string>>;
/** Null removes a key. */
type Changes = Readonly<Record<string, string | null>>;

interface SetOptions extends HubOptions {
  readonly label?: readonly [string, string][];
  readonly removeLabel?: readonly string[];
  readonly annotation?: readonly [string, string][];
  readonly removeAnnotation?: readonly string[];
  readonly dryRun?: boolean;
  readonly yes?: boolean;
}

export async function set(given: string, options: SetOptions): Promise<void> {
  const labels = changesOf(options.label, options.removeLabel);
  const annotations = changesOf(options.annotation, options.removeAnnotation);
  if (Object.keys({ ...labels, ...annotations }).length === 0)
    throw usageError("say what to change: --label, --remove-label, --annotation or --remove-annotation");
  if (SECRET_TYPE_LABEL in labels)
    throw usageError(`${SECRET_TYPE_LABEL} is what registers the cluster; to remove it, use cluster rm`);
  await withHub(options, async (hub) => {
    const cluster = findCluster(await readClusters(hub), given);
    for (const key of options.removeLabel ?? [])
      if (!Object.hasOwn(cluster.labels, key)) note(`${cluster.name} has no label ${key}.`);
    const after = { ...changed(cluster.labels, labels), [SECRET_TYPE_LABEL]: "cluster" };
    const [atRisk, lifted] = [await reportSets(hub, cluster, after), await reportPauses(hub, cluster, after)];
    const risks = [
      atRisk && `${atRisk} may then be deleted`,
      Object.keys(labels).length > 0 && lifted,
    ].filter(Boolean);
    if (risks.length > 0 && !options.dryRun)
      await confirm(`Change the labels, although ${risks.join(" and ")}?`, options);
    const { dryRun } = options;
    const { namespace } = hub;
    if (cluster.secretName === undefined) {
      const secret = inClusterSecret(namespace, { labels: after, annotations: changed({}, annotations) });
      await hub.kube.create(Kinds.secret, secret, { dryRun });
    } else {
      const patch = { metadata: { labels, annotations } };
      await hub.kube.patch(Kinds.secret, { namespace, name: cluster.secretName }, patch, { dryRun });
    }
    print([
      oneLine(
        `Cluster ${cluster.name} ${dryRun ? "would be" : "is"} updated. Its labels: ${describeLabels(after) || "none"}`,
      ),
    ]);
  });
}

function changesOf(pairs: readonly [string, string][] = [], removed: readonly string[] = []): Changes {
  const both = pairs.find(([key]) => removed.includes(key));
  if (both) throw usageError(`${both[0]} is both set and removed`);
  return Object.fromEntries([...pairs, ...removed.map((key) => [key, null])]);
}

function changed(before: Texts, changes: Changes): Texts {
  return Object.fromEntries(
    Object.entries({ ...before, ...changes }).flatMap(([key, value]) =>
      value === null ? [] : [[key, value]],
    ),
  );
}

/** Says which sets gain and lose the cluster. Returns the names of the apps that the losers have there, if any. */
async function reportSets(hub: Hub, cluster: Cluster, after: Texts): Promise<string | undefined> {
  const sets = await servedSets(hub);
  // Only an empty selector matches the implicit in-cluster.
  const before = cluster.secretName === undefined ? undefined : cluster.labels;
  const dropping = (from: Texts | undefined, to: Texts | undefined): ApplicationSet[] =>
    sets.filter(({ spec }) =>
      clusterSelectors(spec.generators).some((one) => selects(one, from) && !selects(one, to)),
    );
  const [losing, gaining] = [dropping(before, after), dropping(after, before)];
  if (gaining.length > 0)
    note(`With these labels, ApplicationSets start to select ${cluster.name}: ${namesOf(hub, gaining)}`);
  if (losing.length === 0) return undefined;
  note(`With these labels, ApplicationSets no longer select ${cluster.name}: ${namesOf(hub, losing)}`);
  const apps = (await servedApps(hub)).filter(
    (app) =>
      deploysTo(app, cluster) &&
      losing.some(
        ({ metadata }) =>
          metadata.namespace === app.metadata.namespace && metadata.name === ownerSetName(app),
      ),
  );
  return apps.length > 0 ? `${count(apps.length, "app")} (${namesOf(hub, apps)})` : undefined;
}

/** Says which pauses start and stop covering the cluster. Returns the risk, if it may cease to be paused. */
async function reportPauses(hub: Hub, cluster: Cluster, labels: Texts): Promise<string | undefined> {
  const { pauses } = await readSurroundings(hub, []);
  if (!pauses) return "the pauses cannot be read, and the cluster may leave one";
  const covering = (one: Pick<Cluster, "labels">): Pause[] =>
    pauses.filter((pause) => pause.scope !== "project" && coversApp(pause, "", one));
  const [before, after] = [covering(cluster), covering({ labels })];
  for (const pause of pauses)
    if (before.includes(pause) !== after.includes(pause))
      note(
        oneLine(
          `With these labels, ${cluster.name} ${after.includes(pause) ? "joins" : "leaves"} a pause: ${describePause(pause)}`,
        ),
      );
  return before.length > 0 && after.length === 0 ? "the cluster is then no longer paused" : undefined;
}

function selects(selector: LabelSelector, labels: Texts | undefined): boolean {
  if (!labels)
    return Object.keys(selector.matchLabels ?? {}).length + (selector.matchExpressions?.length ?? 0) === 0;
  try {
    return matchesSelector(selector, labels);
  } catch {
    // A set with a malformed selector generates nothing and deletes nothing, whatever the labels.
    return false;
  }
}
