import {
  API_ROOT,
  type ApiAccepted,
  type ApiFleet,
  apiClusterRetryPath,
  apiShardPath,
  some,
} from "@flotilla/proto";
import { describeError, hasCode, sleep, systemClock } from "@flotilla/runtime";
import { Coordinator } from "../coordinator/client.ts";
import { print } from "../output/print.ts";
import { createProgress } from "../output/progress.ts";
import { oneLine } from "../output/text.ts";
import { deadline, isTimeout } from "../program/deadline.ts";
import { CliError, unavailable } from "../program/errors.ts";
import type { CoordinatorOptions, TimeoutOptions } from "../program/options.ts";

const POLL_MS = 500;

export async function drain(
  id: string,
  options: CoordinatorOptions & TimeoutOptions & { readonly async?: boolean },
): Promise<void> {
  const coordinator = new Coordinator(options);
  await command(coordinator, apiShardPath(id, "drain"));
  if (!options.async) await waitUntilEmpty(coordinator, id, deadline(options.timeout));
}

export function undrain(id: string, options: CoordinatorOptions): Promise<void> {
  return command(new Coordinator(options), apiShardPath(id, "undrain"));
}

export function retryCluster(name: string, options: CoordinatorOptions): Promise<void> {
  return command(new Coordinator(options), apiClusterRetryPath(name));
}

async function command(coordinator: Coordinator, path: string): Promise<void> {
  try {
    print([oneLine((await coordinator.post<ApiAccepted>(path)).message)]);
  } catch (error) {
    throw hasCode(error, "not-found") ? unavailable(describeError(error)) : error;
  }
}

async function waitUntilEmpty(coordinator: Coordinator, id: string, signal: AbortSignal): Promise<void> {
  const progress = createProgress(process.stdout);
  let waitingFor: string | undefined = "waiting for the coordinator";
  try {
    for (; ; await sleep(systemClock, POLL_MS, signal)) {
      waitingFor = await stillHeld(coordinator, id, signal);
      progress.show(id, { headline: waitingFor ?? "drained" });
      if (waitingFor === undefined) return;
    }
  } catch (error) {
    throw isTimeout(error) ? new CliError(error.exitCode, `${id}: ${error.message}: ${waitingFor}`) : error;
  } finally {
    progress.finish();
  }
}

async function stillHeld(
  coordinator: Coordinator,
  id: string,
  signal: AbortSignal,
): Promise<string | undefined> {
  try {
    const { shards, problem } = await coordinator.get<ApiFleet>(`${API_ROOT}/fleet`, signal);
    if (problem) return `waiting for the coordinator: ${problem}`;
    const clusters = shards.find((shard) => shard.id === id)?.clusters ?? [];
    const nowhere = shards.some((shard) => shard.id !== id && shard.state === "active")
      ? ""
      : "; no other shard is active";
    return clusters.length > 0 ? `waiting for ${some(clusters)} to move${nowhere}` : undefined;
  } catch (error) {
    if (signal.aborted || hasCode(error, "unauthenticated") || hasCode(error, "forbidden")) throw error;
    return `waiting for the coordinator: ${describeError(error)}`;
  }
}
