import {
  type ByteBudget,
  type Cancel,
  type Clock,
  childScope,
  type Release,
  type Scope,
} from "@flotilla/runtime";

/**
 * One app's place at a `ByteBudget`. The app waits for it outside the work queue, and keeps it from the
 * arrival of its manifests to the end of the reconcile that uses them.
 */
export class Turn {
  #held: { readonly bytes: number; readonly release: Release } | undefined;
  #asked: { readonly scope: Scope; readonly granted: Promise<void>; readonly sinceMs: number } | undefined;
  /** Reconciles and renders that are working under the turn. */
  #users = 0;
  #cancelLapse: Cancel | undefined;

  /** `onEnd` runs whenever the app has stopped working, also for an app so small that it needs no turn. */
  constructor(
    private readonly budget: ByteBudget,
    private readonly clock: Clock,
    private readonly onEnd: () => void,
  ) {}

  get bytes(): number {
    return this.#held?.bytes ?? 0;
  }

  get waitedMs(): number {
    return this.#asked ? this.clock.nowMs() - this.#asked.sinceMs : 0;
  }

  /** Whether the app has at least `bytes` now. It takes them if nobody is waiting and they are free. */
  covers(bytes: number): boolean {
    if (this.bytes >= bytes) return true;
    if (this.#asked) return false;
    if (this.#users === 0) this.#giveBack();
    const release = this.budget.tryAcquire(bytes);
    if (release) this.#take(bytes, release);
    return release !== undefined;
  }

  /** Joins the queue, unless the app is in it. A turn that nobody has used `lapseMs` after it came is given back. */
  ask(bytes: number, lapseMs: number): Promise<void> {
    if (this.#asked) return this.#asked.granted;
    const scope = childScope();
    const granted = this.budget.acquire(bytes, scope.signal).then((release) => {
      if (scope.signal.aborted) return release();
      this.#asked = undefined;
      this.#take(bytes, release);
      this.#keepFor(lapseMs);
    });
    this.#asked = { scope, granted, sinceMs: this.clock.nowMs() };
    return granted;
  }

  begin(): void {
    this.#users++;
    this.#cancelLapse?.();
  }

  /** The last user to end keeps the turn for `keepMs`, for work that is about to follow. */
  end(keepMs: number): void {
    this.#users--;
    // If a larger turn has been asked for, this one is given back at once, since it would block the larger one.
    this.#keepFor(this.#asked ? 0 : keepMs);
  }

  /** Leaves the queue, and gives back a turn that is not in use. */
  abandon(): void {
    this.#asked?.scope.abort();
    this.#asked = undefined;
    this.#keepFor(0);
  }

  #keepFor(keepMs: number): void {
    if (this.#users > 0) return;
    this.#cancelLapse?.();
    const end = (): void => {
      this.#giveBack();
      this.onEnd();
    };
    if (keepMs > 0) this.#cancelLapse = this.clock.setTimer(keepMs, end);
    else end();
  }

  #take(bytes: number, release: Release): void {
    this.#giveBack();
    this.#held = { bytes, release };
  }

  #giveBack(): void {
    this.#held?.release();
    this.#held = undefined;
  }
}
