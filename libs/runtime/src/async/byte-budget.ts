import { onAbort } from "./signals.ts";

/** Gives the bytes back. Calling it again does nothing. */
export type Release = () => void;

type Waiter = { readonly bytes: number; grant(): void };

/**
 * Admits work by its size, first come first served, so that small work cannot starve large work. Work that
 * is larger than the whole capacity runs alone.
 */
export class ByteBudget {
  readonly #waiters = new Set<Waiter>();
  #heldBytes = 0;
  #holders = 0;

  /** `capacity` is read before each grant: call `reconsider` after it has risen. */
  constructor(private readonly capacity: () => number) {}

  get heldBytes(): number {
    return this.#heldBytes;
  }

  get waiting(): number {
    return this.#waiters.size;
  }

  /** Undefined where the caller would have to wait. */
  tryAcquire(bytes: number): Release | undefined {
    return this.#waiters.size === 0 && this.#fits(bytes) ? this.#take(bytes) : undefined;
  }

  /** Aborting `signal` ends the wait, and has no effect afterwards. */
  acquire(bytes: number, signal: AbortSignal): Promise<Release> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const waiter = {
        bytes,
        grant: (): void => {
          stopListening();
          resolve(this.#take(bytes));
        },
      };
      const stopListening = onAbort(signal, () => {
        this.#waiters.delete(waiter);
        reject(signal.reason);
        this.reconsider();
      });
      this.#waiters.add(waiter);
      this.reconsider();
    });
  }

  /** Runs `work` once `bytes` are free. `work` must watch the signal itself. */
  async run<Value>(bytes: number, signal: AbortSignal, work: () => Promise<Value>): Promise<Value> {
    const release = await this.acquire(bytes, signal);
    try {
      return await work();
    } finally {
      release();
    }
  }

  /** Grants all that the capacity now allows. */
  reconsider(): void {
    for (const waiter of this.#waiters) {
      if (!this.#fits(waiter.bytes)) return;
      this.#waiters.delete(waiter);
      waiter.grant();
    }
  }

  #fits(bytes: number): boolean {
    return this.#holders === 0 || this.#heldBytes + bytes <= this.capacity();
  }

  #take(bytes: number): Release {
    let isHeld = true;
    this.#heldBytes += bytes;
    this.#holders++;
    return () => {
      if (!isHeld) return;
      isHeld = false;
      this.#heldBytes -= bytes;
      this.#holders--;
      this.reconsider();
    };
  }
}
