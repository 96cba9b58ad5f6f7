import { randomUUID } from "node:crypto";
import { activeOperation, startPatch, waitingFor } from "@flotilla/control";
import type { Application, Operation, OperationState } from "@flotilla/proto";
import { describeError, hasCode, withDeadline } from "@flotilla/runtime";
import { obstacle } from "./goal.ts";
import type { Job } from "./job.ts";
import { describeEnd, failureOf, REQUEST_INFO, resultRows, standingOf } from "./operation.ts";
import { change, existing } from "./steps.ts";

const REPLAY_TIMEOUT_MS = 3000;

export interface OperationRequest {
  build(app: Application): Operation;
  readonly username: string;
  /** Return once the hub has the request. */
  readonly async?: boolean;
}

type End = { readonly app: Application; readonly state: OperationState };

/** Starts an operation and follows that very one to its end. Throws if it fails. */
export async function runOperation(job: Job, request: OperationRequest): Promise<void> {
  const id = randomUUID();
  const started = await start(job, request, id);
  if (request.async) return job.say("sync requested");
  const end = (await follow(job, id)) ?? (await replay(job, started, id));
  if (!end) {
    existing(job.observer.latest);
    throw new Error("the operation was taken back, or replaced by another before its result could be read");
  }
  job.say(describeEnd(end.state), resultRows(end.state));
  const failure = failureOf(end.state, end.app);
  if (failure) throw new Error(failure);
}

/** Starts the operation, after waiting for one that is already in progress. */
async function start(job: Job, { build, username }: OperationRequest, id: string): Promise<Application> {
  const tagged = (operation: Operation): Operation => ({
    ...operation,
    initiatedBy: { username },
    info: [...(operation.info ?? []), { name: REQUEST_INFO, value: id }],
  });
  for (;;) {
    try {
      // The operation is already stored if the answer to an earlier try was lost.
      return await change(job, (app) =>
        standingOf(app, id).kind === "absent" ? startPatch(app, tagged(build(app))) : undefined,
      );
    } catch (error) {
      if (!hasCode(error, "busy")) throw error;
      const behind = `waiting its turn: ${describeError(error)}`;
      await job.observer.until((seen) => {
        const app = existing(seen);
        if (!app.operation) return app;
        const message = activeOperation(app)?.message;
        job.say(message ? `${behind}: ${message}` : behind);
        return undefined;
      }, job.signal);
    }
  }
}

/** Undefined if the operation disappeared before its end was seen. */
async function follow(job: Job, id: string): Promise<End | undefined> {
  const end = await job.observer.until((app): End | "absent" | undefined => {
    const standing = standingOf(app, id);
    if (!app || standing.kind === "absent") return "absent";
    if (standing.kind === "finished") return { app, state: standing.state };
    const running = standing.kind === "running" ? standing.state : undefined;
    job.say(`${waitingFor(app)}${obstacle(app)}`, resultRows(running));
    return undefined;
  }, job.signal);
  return end === "absent" ? undefined : end;
}

/** A later operation has overwritten the result, but the hub remembers recent versions for watches. */
async function replay(
  { hub, observer, signal }: Job,
  started: Application,
  id: string,
): Promise<End | undefined> {
  const deadline = { clock: hub.kube.clock, timeoutMs: REPLAY_TIMEOUT_MS, what: "past versions", signal };
  return withDeadline(deadline, async (signal) => {
    for await (const event of observer.events(started.metadata.resourceVersion, signal)) {
      if (event.type === "BOOKMARK") continue;
      const standing = standingOf(event.object, id);
      if (standing.kind === "finished") return { app: event.object, state: standing.state };
      if (standing.kind === "absent" || event.type === "DELETED") break;
    }
    return undefined;
  }).catch(() => undefined);
}
