import type { Clock } from "@flotilla/runtime";

/** The pause in a loop that runs on a timer and on events. A poke between two waits ends the next at once. */
export class Wakeup {
  readonly #clock: Clock;
  #poked = false;
  #wake: (() => void) | undefined;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  poke(): void {
    this.#poked = true;
    this.#wake?.();
  }

  async wait(delayMs: number): Promise<void> {
    if (!this.#poked) {
      await new Promise<void>((resolve) => {
        const cancel = this.#clock.setTimer(delayMs, resolve);
        this.#wake = () => {
          cancel();
          resolve();
        };
      });
    }
    this.#poked = false;
    this.#wake = undefined;
  }
}
