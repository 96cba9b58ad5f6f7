import {
  type ApiMigration,
  ArgoAnnotation,
  RENDER_BASELINE_ANNOTATION,
  RENDERER_ANNOTATION,
} from "@flotilla/proto";
import type { Installation } from "../doctor/installation.ts";
import { count } from "../output/text.ts";
import { probeFor } from "./argo-probe.ts";
import type { ClusterSecret } from "./cluster-secret.ts";
import { type Handover, type Obstacle, WRITE_WINDOW_MS } from "./handover.ts";

/** Gives one cluster back to Argo CD, or finishes a release that was cut short. Resolves to what it has done. */
export async function release(
  handover: Handover,
  secret: ClusterSecret,
  installation: Installation,
): Promise<string> {
  const { dryRun, force } = handover.options;
  if (!(await handover.view()).argo.runsApps)
    throw new Error("Argo CD's application controller has no replicas, so nobody would take the cluster");
  if (secret.stage === "argocd") return "is Argo CD's already";
  if (secret.stage === "paused")
    throw new Error("somebody has paused it with skip-reconcile, and it is not Flotilla's");
  const apps = await handover.appsOf(secret.cluster.name);
  for (;;) {
    if (secret.stage === "flotilla") await handover.whenClear((view) => obstacleIn(secret, view));
    if (dryRun) return `would be released, with ${count(apps.length, "app")}`;
    // The syncs of a cluster that was never taken are Argo CD's own.
    if (secret.stage === "taking") break;
    await secret.moveTo("releasing");
    await handover.whenConfirmed(
      secret.cluster.name,
      (view) => secret.in(view).controller === "nobody" && secret.in(view).isConfirmed,
    );
    await handover.pause(WRITE_WINDOW_MS);
    if (force || secret.in(await handover.view()).operations === 0) break;
    await secret.moveTo("flotilla");
    handover.say(
      secret.cluster.name,
      "Flotilla began a sync at the last moment, so it has the cluster again until that ends",
    );
  }
  // Once Argo CD has rendered an app, what Flotilla knew of its own renders no longer vouches for it.
  await handover.annotateApps(apps, { [RENDERER_ANNOTATION]: null, [RENDER_BASELINE_ANNOTATION]: null });
  await secret.moveTo("argocd");
  const isServed = (await probeFor(handover, apps, installation)?.isAnswered()) ?? true;
  // Removing the annotation queues nothing in Argo CD. Only a change to an app does.
  await handover.annotateApps(apps, { [ArgoAnnotation.refresh]: null });
  await handover.refresh(apps);
  const warning = isServed ? "" : ", but Argo CD has not answered a refresh yet";
  return `is Argo CD's again, with ${count(apps.length, "app")}${warning}`;
}

function obstacleIn(secret: ClusterSecret, view: ApiMigration): Obstacle | undefined {
  const { operations, heldDeletions, isConfirmed } = secret.in(view);
  if (!isConfirmed)
    return {
      message:
        "no shard answers for the cluster, so nothing can confirm that Flotilla has stopped writing to it",
      isPassing: true,
    };
  if (heldDeletions > 0)
    return {
      message: `Argo CD has no brake, and a deletion waits for approval in ${count(heldDeletions, "app")}`,
      isPassing: false,
    };
  return operations > 0 ? { message: "a sync is under way", isPassing: true } : undefined;
}
