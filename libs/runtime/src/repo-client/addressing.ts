import { REPO_HOLD_MS, REPO_ROLL_CALL_SUBJECT, REPO_SUBJECT, repoReplicaSubject } from "@flotilla/proto";
import type { Bus } from "../bus/bus.ts";
import { hasCode } from "../errors.ts";
import type { Clock } from "../time/clock.ts";

export type CallingBus = Pick<Bus, "request"> & Partial<Pick<Bus, "isClustered">>;

export const STEP_TIMEOUT_MS = REPO_HOLD_MS + 4_000;
/** A start that the queue group may have lost is given up sooner, since a roll call can then find a replica. */
const GROUP_TIMEOUT_MS = REPO_HOLD_MS + 1_000;
const ROLL_CALL_TIMEOUT_MS = 1_000;
/** By default a NATS server keeps a silent peer for up to six minutes. */
const SUSPICION_MS = 7 * 60_000;

/**
 * Says where to start a call. That is the repo-servers' queue group, until a message is lost. A NATS cluster goes
 * on giving the group's messages to the members of a frozen server, though they have moved to another. A message to
 * all replicas does reach them, so for a while each call goes to the first that answers one.
 */
export class Addressing {
  #suspectUntilMs = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly bus: CallingBus,
    private readonly clock: Clock,
  ) {}

  /** Takes in why a step of a call failed. */
  noteFailure(error: unknown): void {
    if (hasCode(error, "timeout") || hasCode(error, "unavailable"))
      this.#suspectUntilMs = this.clock.nowMs() + SUSPICION_MS;
  }

  async start(signal: AbortSignal): Promise<{ readonly subject: string; readonly timeoutMs: number }> {
    if (!this.bus.isClustered) return { subject: REPO_SUBJECT, timeoutMs: STEP_TIMEOUT_MS };
    if (this.clock.nowMs() >= this.#suspectUntilMs)
      return { subject: REPO_SUBJECT, timeoutMs: GROUP_TIMEOUT_MS };
    const subject = await this.bus
      .request(REPO_ROLL_CALL_SUBJECT, new Uint8Array(), { timeoutMs: ROLL_CALL_TIMEOUT_MS, signal })
      .then(
        ({ data }) => repoReplicaSubject(Buffer.from(data).toString()),
        (error: unknown) => {
          // The replicas are busy, or of a release that has no roll call.
          if (hasCode(error, "timeout") || hasCode(error, "no-responders")) return REPO_SUBJECT;
          throw error;
        },
      );
    return { subject, timeoutMs: STEP_TIMEOUT_MS };
  }
}
