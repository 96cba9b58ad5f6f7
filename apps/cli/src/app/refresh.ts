import { comparisonProblem, refreshPatch } from "@flotilla/control";
import type { Application } from "@flotilla/proto";
import type { Hub } from "../hub/connect.ts";
import { getApp } from "../hub/select.ts";
import { deadline, isTimeout } from "../program/deadline.ts";
import { CliError } from "../program/errors.ts";
import type { TimeoutOptions } from "../program/options.ts";
import { runJobs } from "../wait/job.ts";
import { Observer, paceFor } from "../wait/observe.ts";
import { change, describeState, refresh } from "../wait/steps.ts";
import { type BatchOptions, withApps } from "./each.ts";

export function refreshApps(
  names: readonly string[],
  options: BatchOptions & { readonly hard?: boolean; readonly async?: boolean },
): Promise<void> {
  const hard = options.hard === true;
  return withApps(names, options, (batch) =>
    runJobs(batch, async (job) => {
      if (options.async) {
        await change(job, (app) => refreshPatch(app, hard));
        return job.say("refresh requested");
      }
      const app = await refresh(job, hard);
      job.say(describeState(app));
      const problem = comparisonProblem(app);
      if (problem) throw new Error(`it cannot be compared: ${problem}`);
    }),
  );
}

export interface RefreshFirst extends TimeoutOptions {
  readonly refresh?: boolean;
  readonly hardRefresh?: boolean;
}

/** Reads an app, after a refresh if the options ask for one. */
export async function getFresh(hub: Hub, name: string, options: RefreshFirst): Promise<Application> {
  const signal = deadline(options.timeout);
  let waitingFor = "waiting for the hub to answer";
  try {
    const app = await getApp(hub, name, signal);
    if (!options.refresh && !options.hardRefresh) return app;
    const say = (headline: string): void => {
      waitingFor = headline;
    };
    const observer = new Observer(hub, app, paceFor(1));
    return await refresh({ hub, app, observer, signal, say }, options.hardRefresh === true);
  } catch (error) {
    throw isTimeout(error) ? new CliError(error.exitCode, `${name}: ${error.message}: ${waitingFor}`) : error;
  }
}
