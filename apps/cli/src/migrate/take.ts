import { asArgoController, isRunningArgoController } from "@flotilla/hub";
import {
  type ApiMigration,
  AWAITS_ARGO,
  formatDuration,
  type LabelSelector,
  matchesSelector,
  some,
} from "@flotilla/proto";
import { systemClock } from "@flotilla/runtime";
import { clusterSelectors } from "../appset/generators.ts";
import { type Installation, releaseOf } from "../doctor/installation.ts";
import { count } from "../output/text.ts";
import { type ArgoProbe, probeFor } from "./argo-probe.ts";
import { type ClusterSecret, IN_CLUSTER_LABELS } from "./cluster-secret.ts";
import type { Handover, Obstacle } from "./handover.ts";

/** The first release of Argo CD that honours `skip-reconcile` on a cluster. */
const FIRST_SKIPPING_RELEASE = "3.4";
/** Added to the wait for late writes. It is also how long Argo CD gets to answer a probe. */
const MARGIN_MS = 5_000;
/** One answer may come before Argo CD has seen the Secret. This many mean that it ignores the annotation. */
const ANSWERS_TO_REFUSE = 3;
const PROBE_SPACING_MS = 2_000;
const REFRESH_SPACING_MS = 5_000;

/** Takes one cluster from Argo CD, or finishes a take that was cut short. Resolves to what it has done. */
export async function take(
  handover: Handover,
  secret: ClusterSecret,
  installation: Installation,
): Promise<string> {
  const { dryRun, force } = handover.options;
  const before = await handover.view();
  if (secret.stage === "flotilla" || secret.in(before).controller === "flotilla")
    return "is Flotilla's already";
  const apps = await handover.appsOf(secret.cluster.name);
  const isVersionKnown = checkArgo(installation);
  if (!force) checkSecret(secret, installation);
  const probe = before.argo.runsApps ? probeFor(handover, apps, installation) : undefined;
  // A release that was cut short has not let Argo CD back in, and a sync that it left unfinished is Flotilla's.
  while (secret.stage !== "releasing") {
    await whenAllSame(handover, secret);
    if (dryRun) break;
    // Silence after the annotation proves something only of a controller that answered before it.
    if (!isVersionKnown && !force && secret.stage === "argocd" && !(await probe?.isAnswered()))
      throw new Error(
        "Argo CD's version is unknown, and it did not answer the refresh that would test whether it honours skip-reconcile; --force goes ahead anyway",
      );
    await secret.moveTo("taking");
    const outcome = await sitOutLateWrites(handover, secret, probe);
    if (outcome === "quiet") break;
    await secret.moveTo("argocd");
    await handover.pause(PROBE_SPACING_MS);
    await handover.refresh(apps);
    if (outcome === "ignored")
      throw new Error(
        `Argo CD goes on serving it under skip-reconcile, which needs Argo CD ${FIRST_SKIPPING_RELEASE} or later`,
      );
    handover.say(
      secret.cluster.name,
      "Argo CD began a sync at the last moment, so it has the cluster again until that ends",
    );
  }
  if (dryRun) return `would be taken, with ${count(apps.length, "app")}`;
  await secret.moveTo("flotilla");
  await handover.whenConfirmed(
    secret.cluster.name,
    (view) => secret.in(view).controller === "flotilla" && secret.in(view).isConfirmed,
  );
  return `is Flotilla's now, with ${count(apps.length, "app")}`;
}

/** Throws if an application controller is too old. Returns false if one's workload does not say. */
function checkArgo({ workloads }: Installation): boolean {
  const releases = workloads
    .filter((workload) => asArgoController(workload)?.of === "apps" && isRunningArgoController(workload))
    .map(releaseOf);
  const old = releases.find(
    (release) => release && release.localeCompare(FIRST_SKIPPING_RELEASE, "en", { numeric: true }) < 0,
  );
  if (old)
    throw new Error(
      `Argo CD ${old} ignores skip-reconcile on a cluster, so both would deploy: upgrade it to ${FIRST_SKIPPING_RELEASE}, or move all clusters in one step`,
    );
  return releases.every(Boolean);
}

function checkSecret({ stage, cluster }: ClusterSecret, { appSets }: Installation): void {
  if (stage === "paused")
    throw new Error("somebody has paused it with skip-reconcile; --force ends that pause");
  if (cluster.secretName !== undefined) return;
  const gaining = appSets.filter(({ spec }) => clusterSelectors(spec.generators).some(gainsInCluster));
  if (gaining.length > 0)
    throw new Error(
      `it needs a Secret, which these ApplicationSets would select and deploy to: ${some(gaining.map(({ metadata }) => metadata.name))}; ` +
        "narrow their selectors, or create the Secret yourself",
    );
}

/** Only an empty selector matches the implicit in-cluster. */
function gainsInCluster(selector: LabelSelector): boolean {
  const terms = Object.keys(selector.matchLabels ?? {}).length + (selector.matchExpressions?.length ?? 0);
  return terms > 0 && matchesSelector(selector, IN_CLUSTER_LABELS);
}

function whenAllSame(handover: Handover, secret: ClusterSecret): Promise<void> {
  const withVerdict = ({ apps }: ApiMigration, wanted: string): ApiMigration["apps"] =>
    apps.filter(({ cluster, verdict }) => cluster === secret.cluster.name && verdict === wanted);
  const find = (view: ApiMigration): Obstacle | undefined => {
    const cluster = secret.in(view);
    // After a take that was cut short, Argo CD no longer catches up, and it is given back a sync that it has left.
    const isResumed = secret.stage === "taking";
    const verdict = (["differs", "pending"] as const).find(
      (one) => cluster[one] > 0 && (one === "differs" || !isResumed),
    );
    if (!verdict)
      return cluster.operations > 0 && !isResumed
        ? { message: "a sync is under way", isPassing: true }
        : undefined;
    const [example] = withVerdict(view, verdict);
    const message = `${count(cluster[verdict], "app")} ${verdict === "differs" ? "would differ" : "cannot be judged yet"}`;
    return {
      message: example ? `${message} (${example.name}: ${example.reason})` : message,
      isPassing: verdict === "pending",
    };
  };
  let refreshedMs = systemClock.nowMs() - REFRESH_SPACING_MS;
  return handover.whenClear(find, async (view) => {
    if (systemClock.nowMs() - refreshedMs < REFRESH_SPACING_MS) return;
    refreshedMs = systemClock.nowMs();
    await handover.refresh(
      withVerdict(view, "pending").filter(({ reason }) => reason?.startsWith(AWAITS_ARGO)),
    );
  });
}

/**
 * Argo CD checks the annotation when it queues work, not when it runs it. Such work cannot reach the cluster
 * any more, but would fail a sync of Flotilla's, whose retry would run the hooks again.
 */
async function sitOutLateWrites(
  handover: Handover,
  secret: ClusterSecret,
  probe: ArgoProbe | undefined,
): Promise<"quiet" | "syncing" | "ignored"> {
  const { settle, force } = handover.options;
  const first = await handover.view();
  if (!first.argo.runsApps) return "quiet";
  const waitMs = (settle ?? secret.in(first).lateWritesMs) + MARGIN_MS;
  handover.say(
    secret.cluster.name,
    `neither controller deploys for ${formatDuration(Math.ceil(waitMs / 1000) * 1000)}, while Argo CD's queued work runs out`,
  );
  let [untilMs, askAtMs, answers] = [systemClock.nowMs() + waitMs, systemClock.nowMs(), 0];
  for (let view = first; systemClock.nowMs() < untilMs; view = await handover.view()) {
    if (secret.in(view).operations > 0 && !force) return "syncing";
    if (!probe) continue;
    if (systemClock.nowMs() >= askAtMs) {
      await probe.ask();
      askAtMs = Number.POSITIVE_INFINITY;
    } else if (!Number.isFinite(askAtMs) && (await probe.answer()) === "served") {
      if (++answers >= ANSWERS_TO_REFUSE) return "ignored";
      askAtMs = systemClock.nowMs() + PROBE_SPACING_MS;
      untilMs = askAtMs + waitMs;
    }
  }
  return "quiet";
}
