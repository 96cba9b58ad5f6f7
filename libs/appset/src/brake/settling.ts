/** However often new deletions turn up, none waits longer than this many settling times. */
const MAX_SETTLE_ROUNDS = 4;

/** The deletions that each set wants, and since when. One cause reaches several sets at different moments. */
export class WantedDeletions {
  /** Set, then Application UID, to when it was first unwanted. */
  readonly #bySet = new Map<string, Map<string, { readonly sinceMs: number; readonly counts: boolean }>>();
  #newestMs = Number.NEGATIVE_INFINITY;

  /** Replaces what one set wants. `counts` is false for those exempt from the brake. */
  note(
    setKey: string,
    apps: readonly { readonly uid: string; readonly counts: boolean }[],
    nowMs: number,
  ): void {
    const before = this.#bySet.get(setKey);
    if (apps.some(({ uid }) => !before?.has(uid))) this.#newestMs = nowMs;
    const entries = apps.map(
      ({ uid, counts }) => [uid, { sinceMs: before?.get(uid)?.sinceMs ?? nowMs, counts }] as const,
    );
    if (entries.length > 0) this.#bySet.set(setKey, new Map(entries));
    else this.#bySet.delete(setKey);
  }

  /** How much longer a set must wait: until no set has wanted anything new for `settleMs`. */
  remainingMs(setKey: string, settleMs: number, nowMs: number): number {
    let oldestMs = nowMs;
    for (const { sinceMs } of this.#bySet.get(setKey)?.values() ?? []) oldestMs = Math.min(oldestMs, sinceMs);
    return Math.max(0, Math.min(this.#newestMs + settleMs, oldestMs + settleMs * MAX_SETTLE_ROUNDS) - nowMs);
  }

  /** The UIDs that count towards the fleet's limit. An old hold does not slow other sets for ever. */
  recent(windowMs: number, nowMs: number): string[] {
    return [...this.#bySet.values()].flatMap((apps) =>
      [...apps].filter(([, { sinceMs, counts }]) => counts && nowMs - sinceMs < windowMs).map(([uid]) => uid),
    );
  }
}
