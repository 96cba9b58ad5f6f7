import type { LiveObject } from "@flotilla/cache";
import {
  assessDaemonSet,
  DAEMON_SET_ANNOTATION,
  type DaemonSetMemory,
  formatDaemonSetMemory,
  healthScriptFor,
  parseDaemonSetMemory,
  type ResourceHealth,
} from "@flotilla/engine";
import type { Pass } from "./pass.ts";

/** Judges an app's DaemonSets with what its annotation remembers of them, and keeps that annotation current. */
export class DaemonSets {
  #before: ReadonlyMap<string, DaemonSetMemory> | undefined;
  readonly #after: DaemonSetMemory[] = [];

  constructor(private readonly pass: Pass) {}

  /** Undefined for any other object, and where a deletion or a user's script decides. */
  assess(live: LiveObject): ResourceHealth | undefined {
    const { app, shard, settings } = this.pass;
    if (live.group !== "apps" || live.kind !== "DaemonSet") return undefined;
    if (live.object.metadata.deletionTimestamp || healthScriptFor(live.object, settings)) return undefined;
    this.#before ??= parseDaemonSetMemory(app.metadata.annotations?.[DAEMON_SET_ANNOTATION]);
    const nowMs = shard.clock.wallMs();
    const { health, memory, recheckAtMs } = assessDaemonSet(
      live.object,
      this.#before.get(live.uid),
      shard.daemonSetPolicy,
      nowMs,
    );
    const before = this.#before.get(live.uid);
    if (memory?.finished && !(before?.finished && before.generation === memory.generation))
      this.pass.hasMilestone = true;
    if (memory) this.#after.push(memory);
    if (recheckAtMs !== undefined && recheckAtMs > nowMs) this.pass.wakeIn(recheckAtMs - nowMs);
    return health;
  }

  /** Call it only after assessing all of the app's objects, or the rest are forgotten. */
  remember(): void {
    this.pass.setAnnotation(DAEMON_SET_ANNOTATION, formatDaemonSetMemory(this.#after));
  }
}
