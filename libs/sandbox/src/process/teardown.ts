/** Things to undo, last first. */
export class Teardown {
  readonly #steps: (() => unknown)[] = [];

  defer(step: () => unknown): void {
    this.#steps.push(step);
  }

  /** Closes `resource` at teardown, and returns it. */
  own<T extends { close(): unknown }>(resource: T): T {
    this.defer(() => resource.close());
    return resource;
  }

  /** Runs every step, even after one has failed. Safe to repeat. */
  async close(): Promise<void> {
    const errors: unknown[] = [];
    for (let step = this.#steps.pop(); step; step = this.#steps.pop()) {
      try {
        await step();
      } catch (error) {
        errors.push(error);
      }
    }
    if (errors.length > 0) throw new AggregateError(errors, `Clean-up failed: ${errors.join("; ")}`);
  }
}

/** Builds something in steps; if one fails, undoes those before it. */
export async function assemble<T>(build: (teardown: Teardown) => Promise<T>): Promise<T> {
  const teardown = new Teardown();
  try {
    return await build(teardown);
  } catch (error) {
    // The failed step is the news; the reaper removes whatever a failed clean-up leaves.
    await teardown.close().catch(() => {});
    throw error;
  }
}
