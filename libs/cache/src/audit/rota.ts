/** Checks that take turns. The one that has waited longest goes next. */
export class Rota<Check> {
  /** In the order of their turns. */
  readonly #waiting = new Map<string, { readonly check: Check; readonly sinceMs: number }>();

  get size(): number {
    return this.#waiting.size;
  }

  /** Replaces the checks. One that was there before keeps its place, and a new one joins the end. */
  update(checks: ReadonlyMap<string, Check>, nowMs: number): void {
    for (const key of this.#waiting.keys()) if (!checks.has(key)) this.#waiting.delete(key);
    for (const [key, check] of checks)
      this.#waiting.set(key, { check, sinceMs: this.#waiting.get(key)?.sinceMs ?? nowMs });
  }

  /** Moves the first check to the end, and returns it with the time that it has waited. */
  take(nowMs: number): { readonly check: Check; readonly waitedMs: number } | undefined {
    const [first] = this.#waiting;
    if (!first) return undefined;
    const [key, { check, sinceMs }] = first;
    this.#waiting.delete(key);
    this.#waiting.set(key, { check, sinceMs: nowMs });
    return { check, waitedMs: nowMs - sinceMs };
  }
}
