import { yieldToEventLoop } from "@flotilla/runtime";

const SLICE_MS = 10;

// Shared by all sets: several of them at work must not add their slices up between two timers.
let sliceEndsMs = 0;
let pause: Promise<void> | undefined;

async function startNextSlice(): Promise<void> {
  await yieldToEventLoop();
  sliceEndsMs = performance.now() + SLICE_MS;
  pause = undefined;
}

/** Await between units of CPU work. Once a slice is used up, it lets timers and I/O run, leases among them. */
export async function pace(signal: AbortSignal): Promise<void> {
  if (performance.now() >= sliceEndsMs) {
    pause ??= startNextSlice();
    await pause;
  }
  signal.throwIfAborted();
}
