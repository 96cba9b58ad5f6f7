import { TemplateError } from "./errors.ts";

/** What one execution may use. */
export interface Limits {
  /** Actions, loop turns, function calls and visited list or map entries. */
  readonly maxSteps: number;
  /** Characters in the output, and in any one string on the way there. */
  readonly maxOutputLength: number;
  /** A backstop for steps that are unusually dear. */
  readonly timeoutMs: number;
}

export const DEFAULT_LIMITS: Limits = { maxSteps: 500_000, maxOutputLength: 1 << 20, timeoutMs: 500 };

const STEPS_BETWEEN_CLOCK_READS = 512;
/** Handling this many characters counts as one step, which bounds the memory that strings can take. */
const CHARACTERS_PER_STEP = 64;

// Execution is synchronous, so one meter serves every template and no function has to pass it along.
let limits: Limits | undefined;
let steps = 0;
let nextClockRead = 0;
let deadlineMs: number | undefined;

/** Runs `run` under one budget, which every execution inside it shares. */
export function metered<T>(given: Limits, run: () => T): T {
  if (limits) return run();
  limits = given;
  steps = 0;
  nextClockRead = STEPS_BETWEEN_CLOCK_READS;
  deadlineMs = undefined;
  try {
    return run();
  } finally {
    limits = undefined;
  }
}

/** Call before doing work whose size the template controls. Free outside an execution. */
export function spend(cost: number): void {
  if (!limits) return;
  steps += cost;
  if (steps > limits.maxSteps) {
    throw new TemplateError("limit", `the template took more than ${limits.maxSteps} steps`);
  }
  if (steps < nextClockRead) return;
  nextClockRead = steps + STEPS_BETWEEN_CLOCK_READS;
  // The clock starts late, so that a short template never reads it and a paused process cannot fail one.
  deadlineMs ??= performance.now() + limits.timeoutMs;
  if (performance.now() > deadlineMs) {
    throw new TemplateError("limit", `the template ran for more than ${limits.timeoutMs} ms`);
  }
}

export function checkLength(length: number): void {
  if (limits && length > limits.maxOutputLength) {
    throw new TemplateError(
      "limit",
      `the template made more than ${limits.maxOutputLength} characters of text`,
    );
  }
}

/** Call before building a string of this length. */
export function spendText(length: number): void {
  checkLength(length);
  spend(Math.max(0, length) / CHARACTERS_PER_STEP);
}
