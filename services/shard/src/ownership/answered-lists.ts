import type { CallPolicy, Connection } from "@flotilla/kube";
import type { Clock } from "@flotilla/runtime";

/** When each API server last answered one of this shard's lists. */
export class AnsweredLists {
  readonly #atMs = new Map<string, number>();

  constructor(private readonly clock: Clock) {}

  /** The `onRequest` of a client that uses `connection`. */
  observer({ server }: Connection): CallPolicy["onRequest"] {
    return ({ verb, status }) => {
      if (verb === "List" && status === 200) this.#atMs.set(server, this.clock.nowMs());
    };
  }

  ageMs({ server }: Connection): number {
    return this.clock.nowMs() - (this.#atMs.get(server) ?? Number.NEGATIVE_INFINITY);
  }
}
