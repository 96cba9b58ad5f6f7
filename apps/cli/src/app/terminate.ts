import { activeOperation, terminatePatch } from "@flotilla/control";
import type { Application } from "@flotilla/proto";
import { runJobs } from "../wait/job.ts";
import { change } from "../wait/steps.ts";
import { type BatchOptions, withApps } from "./each.ts";

export function terminate(name: string, options: BatchOptions & { readonly async?: boolean }): Promise<void> {
  return withApps([name], options, (batch) =>
    runJobs(batch, async (job) => {
      const requested = (app: Application): string => JSON.stringify(app.operation);
      const app = await change(job, (current) => {
        if (current.operation && requested(current) !== requested(job.app)) {
          throw new Error("that operation has ended, and another has begun");
        }
        return terminatePatch(current);
      });
      if (!activeOperation(app)) return job.say("the operation had not started, and was taken back");
      if (options.async) return job.say("termination requested");
      job.say("waiting for the operation to terminate");
      await job.observer.until(
        (seen) => seen?.status?.operationState?.phase !== "Terminating" || undefined,
        job.signal,
      );
      job.say("terminated");
    }),
  );
}
