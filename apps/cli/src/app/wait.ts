import { readApplication } from "@flotilla/control";
import { withHub } from "../hub/connect.ts";
import { parseAppName } from "../hub/names.ts";
import { listApps, requireOneWay } from "../hub/select.ts";
import { readSurroundings } from "../hub/surroundings.ts";
import { note } from "../output/print.ts";
import { deadline } from "../program/deadline.ts";
import type { Goal } from "../wait/goal.ts";
import { runJobs } from "../wait/job.ts";
import { refuseStandstill } from "../wait/standstill.ts";
import { reach, vanish } from "../wait/steps.ts";
import { type BatchOptions, withApps } from "./each.ts";

type Switch = "sync" | "health" | "suspended" | "degraded" | "operation" | "delete";
type WaitOptions = BatchOptions & Partial<Readonly<Record<Switch, boolean>>>;

export function wait(names: readonly string[], options: WaitOptions): Promise<void> {
  if (options.delete) return waitUntilGone(names, options);
  return withApps(names, options, async (batch) => {
    const around = await readSurroundings(batch.hub, batch.apps, batch.signal);
    await runJobs(batch, async (job) => {
      const { cluster, set } = around.of(job.app);
      refuseStandstill(job.app, { cluster });
      // A pause may begin or end during the wait, which the app's own conditions show.
      await reach(job, goalOf(options), { cluster, set });
    });
  });
}

function goalOf({ sync, operation, ...options }: WaitOptions): Goal {
  const wanted = { Healthy: options.health, Suspended: options.suspended, Degraded: options.degraded };
  const health = Object.entries(wanted).flatMap(([status, on]) => (on ? status : []));
  if (health.length > 0) return { sync, operation, health };
  return sync || operation ? { sync, operation } : { sync: true, operation: true, health: ["Healthy"] };
}

/** Here an app that does not exist is what was asked for. */
function waitUntilGone(names: readonly string[], options: WaitOptions): Promise<void> {
  const signal = deadline(options.timeout);
  return withHub(options, async (hub) => {
    requireOneWay(names, options);
    const read = names.map((name) => readApplication(hub.kube, parseAppName(name, hub.namespace), signal));
    const found = names.length > 0 ? await Promise.all(read) : await listApps(hub, options, signal);
    const apps = found.filter((app) => app !== undefined);
    if (apps.length === 0) note(`No such application is left in namespace "${hub.namespace}".`);
    await runJobs({ hub, apps, signal, output: options.output, single: false }, vanish);
  });
}
