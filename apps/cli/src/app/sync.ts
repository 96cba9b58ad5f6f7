import { rollbackOperation, type SyncRequest, syncOperation } from "@flotilla/control";
import type { Application, Operation, RetryStrategy } from "@flotilla/proto";
import { whoAmI } from "../hub/identity.ts";
import { usageError } from "../program/errors.ts";
import { runJobs } from "../wait/job.ts";
import { runOperation } from "../wait/run-operation.ts";
import { reach } from "../wait/steps.ts";
import { type BatchOptions, withApps } from "./each.ts";
import type { ResourcePattern } from "./resource-flag.ts";
import { chooseResources } from "./resource-pattern.ts";

interface OperationOptions extends BatchOptions {
  readonly prune?: boolean;
  readonly dryRun?: boolean;
  readonly async?: boolean;
  readonly health?: boolean;
}

interface SyncOptions extends OperationOptions {
  readonly revision?: string;
  readonly revisions?: readonly string[];
  readonly sourcePositions?: readonly number[];
  readonly resource?: readonly ResourcePattern[];
  readonly force?: boolean;
  readonly strategy?: "apply" | "hook";
  readonly replace?: boolean;
  readonly serverSide?: boolean;
  readonly applyOutOfSyncOnly?: boolean;
  readonly retryLimit?: number;
  readonly retryBackoffDuration: number;
  readonly retryBackoffMaxDuration: number;
  readonly retryBackoffFactor: number;
  readonly info?: readonly [string, string][];
}

export function sync(names: readonly string[], options: SyncOptions): Promise<void> {
  const request = toRequest(options);
  const info = options.info?.map(([name, value]) => ({ name, value }));
  return operate(names, options, (app) => {
    const resources = options.resource && chooseResources(app, options.resource);
    return { ...syncOperation(app, { ...request, resources }), info };
  });
}

export function rollback(name: string, id: number | undefined, options: OperationOptions): Promise<void> {
  return operate([name], options, (app) => rollbackOperation(app, { ...options, id }));
}

function operate(
  names: readonly string[],
  options: OperationOptions,
  build: (app: Application) => Operation,
): Promise<void> {
  return withApps(names, options, async (batch) => {
    const username = await whoAmI(batch.hub, batch.signal);
    await runJobs(batch, async (job) => {
      await runOperation(job, { build, username, async: options.async });
      if (options.health) await reach(job, { health: ["Healthy"] });
    });
  });
}

function toRequest(options: SyncOptions): SyncRequest {
  const { revision, revisions = [], sourcePositions = [], prune, dryRun, force } = options;
  if (revisions.length !== sourcePositions.length)
    throw usageError("give one --source-positions for each --revisions");
  const syncOptions = {
    Replace: options.replace,
    ServerSideApply: options.serverSide,
    ApplyOutOfSyncOnly: options.applyOutOfSyncOnly,
  };
  return {
    revision,
    revisions: new Map(revisions.map((one, index) => [sourcePositions[index] ?? 0, one])),
    prune,
    dryRun,
    force,
    skipHooks: options.strategy === "apply",
    syncOptions: Object.entries(syncOptions).flatMap(([name, on]) => (on ? `${name}=true` : [])),
    retry: toRetry(options),
  };
}

function toRetry(options: SyncOptions): RetryStrategy | undefined {
  if (options.retryLimit === undefined) return undefined;
  const backoff = {
    duration: `${options.retryBackoffDuration}ms`,
    maxDuration: `${options.retryBackoffMaxDuration}ms`,
    factor: options.retryBackoffFactor,
  };
  return { limit: options.retryLimit, backoff };
}
