import {
  type ApplicationPatch,
  activeOperation,
  changeApplication,
  refreshPatch,
  type Surroundings,
  standstillOf,
} from "@flotilla/control";
import { isKubeError } from "@flotilla/kube";
import { type Application, ArgoAnnotation } from "@flotilla/proto";
import { backoffMs, describeError, Semaphore, sleep } from "@flotilla/runtime";
import { readSurroundings } from "../hub/surroundings.ts";
import { type Goal, obstacle, unmet } from "./goal.ts";
import type { Job } from "./job.ts";
import { resultRows } from "./operation.ts";
import { refuseNewStandstill, refuseStandstill } from "./standstill.ts";

const RETRY_BACKOFF = { initialMs: 200, maxMs: 5000 };
const writes = new Semaphore(16);

export function existing(app: Application | undefined): Application {
  if (!app) throw new Error("the application has been deleted");
  return app;
}

/** Patches the app, through outages of the hub, until the command's deadline. */
export async function change(
  { hub, observer, signal, say }: Job,
  decide: (app: Application) => ApplicationPatch | undefined,
): Promise<Application> {
  const known = existing(observer.latest);
  for (let attempt = 0; ; attempt++) {
    try {
      const app = await writes.run(signal, () => changeApplication(hub.kube, known, decide, signal));
      observer.wrote(app);
      return app;
    } catch (error) {
      if (!isKubeError(error, "Timeout", "Unreachable", "ServerError", "TooManyRequests", "Conflict"))
        throw error;
      say(`waiting for the hub to take the request: ${describeError(error)}`);
      await sleep(hub.kube.clock, backoffMs(RETRY_BACKOFF, attempt), signal);
    }
  }
}

/** Asks for a refresh, and waits until a shard has done it. */
export async function refresh(job: Job, hard: boolean): Promise<Application> {
  // The warning may be left over from a standstill that has just ended, so the hub has the last word.
  if (standstillOf(job.app))
    refuseStandstill(job.app, (await readSurroundings(job.hub, [], job.signal)).of(job.app));
  await change(job, (app) => refreshPatch(app, hard));
  job.say("waiting for a shard to refresh it");
  return job.observer.until((seen) => {
    const app = existing(seen);
    refuseNewStandstill(job.app, app);
    return app.metadata.annotations?.[ArgoAnnotation.refresh] === undefined ? app : undefined;
  }, job.signal);
}

export function describeState({ status }: Application): string {
  return `${status?.sync?.status ?? "Unknown"} and ${status?.health?.status ?? "Unknown"}`;
}

/** Waits for `goal`. An app that turns Degraded on the way fails the wait, as with `argocd app wait`. */
export async function reach(job: Job, goal: Goal, around?: Surroundings): Promise<void> {
  let health = job.observer.latest?.status?.health?.status ?? "Unknown";
  const app = await job.observer.until((seen) => {
    const app = existing(seen);
    refuseNewStandstill(job.app, app);
    const missing = unmet(app, goal, around);
    if (missing === undefined) return app;
    const before = health;
    health = app.status?.health?.status ?? "Unknown";
    const degraded = health === "Degraded" && before !== "Degraded" && before !== "Unknown";
    if (degraded && goal.health?.includes("Degraded") === false)
      throw new Error(`its health went from ${before} to Degraded`);
    const operation = activeOperation(app);
    job.say(missing, operation && resultRows(operation));
    return undefined;
  }, job.signal);
  job.say(describeState(app));
}

export async function vanish(job: Job): Promise<void> {
  await job.observer.until((app) => {
    if (!app) return true;
    const { deletionTimestamp, finalizers = [] } = app.metadata;
    const left = deletionTimestamp ? `; finalizers left: ${finalizers.join(", ")}${obstacle(app)}` : "";
    job.say(`waiting for it to be deleted${left}`);
    return undefined;
  }, job.signal);
  job.say("deleted");
}
