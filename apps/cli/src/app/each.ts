import { withHub } from "../hub/connect.ts";
import { type Selection, selectApps } from "../hub/select.ts";
import { deadline, isTimeout } from "../program/deadline.ts";
import { unavailable } from "../program/errors.ts";
import type { HubOptions, OutputOptions, TimeoutOptions } from "../program/options.ts";
import type { Batch } from "../wait/job.ts";

export type BatchOptions = HubOptions & OutputOptions & TimeoutOptions & Selection;

/** Finds the apps that a command names or selects, under the command's one deadline. */
export function withApps(
  names: readonly string[],
  options: BatchOptions,
  work: (batch: Batch) => Promise<void>,
): Promise<void> {
  const signal = deadline(options.timeout);
  return withHub(options, async (hub) => {
    const apps = await selectApps(hub, names, options, signal).catch((error: unknown) => {
      if (!isTimeout(error)) throw error;
      throw unavailable(`${error.message}: the hub at ${hub.kube.connection.server} did not answer`);
    });
    await work({ hub, apps, signal, output: options.output, single: names.length === 1 });
  });
}
