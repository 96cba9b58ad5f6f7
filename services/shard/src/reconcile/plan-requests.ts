import type { AppPlanReply, AppPlanRequest } from "@flotilla/proto";
import { describeError, FlotillaError, type Job } from "@flotilla/runtime";
import { AppRecord } from "./app-record.ts";
import { plan } from "./plan.ts";
import type { Ports } from "./ports.ts";

/** Each open request for another revision holds that revision's manifests. */
const MAX_OPEN = 64;
const MAX_WAIT_MS = 30_000;
const RETRY_MS = 1_000;

type Asked = Omit<AppPlanRequest, "server" | "namespace" | "name">;

interface OpenRequest extends Asked {
  readonly key: string;
  readonly askedMs: number;
  /** Another revision is rendered and compared in a record of its own, which leaves the app's as it is. */
  readonly aside: AppRecord | undefined;
  waitsFor: string;
  end(result: AppPlanReply | FlotillaError): void;
}

/** The requests for plans of one cluster's apps. Each is answered in its app's job, so never during a reconcile. */
export class PlanRequests {
  readonly #open = new Set<OpenRequest>();

  constructor(private readonly ports: Ports) {}

  /** Rejects with `conflict` where the app cannot be compared, and with `unavailable` where the time runs out. */
  ask(record: AppRecord, asked: Asked): Promise<AppPlanReply> {
    const { clock, queue } = this.ports;
    return new Promise((resolve, reject) => {
      if (this.#open.size >= MAX_OPEN)
        throw new FlotillaError("unavailable", `${MAX_OPEN} plans are being made for its cluster already`);
      const cancel = clock.setTimer(Math.min(asked.timeoutMs, MAX_WAIT_MS), () =>
        request.end(new FlotillaError("unavailable", `its shard is still ${request.waitsFor}`)),
      );
      const request: OpenRequest = {
        ...asked,
        key: record.key,
        askedMs: clock.nowMs(),
        aside: asked.revisions && new AppRecord(record.app, this.ports, record.jitter),
        waitsFor: "busy with other work",
        end: (result) => {
          cancel();
          this.#open.delete(request);
          request.aside?.close();
          if (result instanceof FlotillaError) reject(result);
          else resolve(result);
        },
      };
      this.#open.add(request);
      queue.add(record.key, "requested");
    });
  }

  /** A reconcile must follow, which tells the cache again which objects the app really wants. */
  async answer(record: AppRecord, job: Job): Promise<void> {
    for (const request of [...this.#open]) {
      if (request.key !== record.key || !this.#open.has(request)) continue;
      try {
        const answer = await plan(request.aside ?? record, this.ports, job, request);
        if (answer.kind === "ready") request.end(answer);
        else if (answer.kind === "impossible") request.end(new FlotillaError("conflict", answer.reason));
        else {
          request.waitsFor = answer.reason;
          this.ports.queue.addAfter(record.key, RETRY_MS);
        }
      } catch (error) {
        request.end(
          new FlotillaError("unavailable", `its shard could not make the plan: ${describeError(error)}`),
        );
        job.signal.throwIfAborted();
      } finally {
        // The time may have run out meanwhile, and the plan then went on with a closed record.
        if (!this.#open.has(request)) request.aside?.close();
      }
    }
  }
}
