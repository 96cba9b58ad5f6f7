import { describeError, FlotillaError } from "@flotilla/runtime";

export type AppSetErrorCode =
  /** The set, or something that it names, is wrong. */
  | "invalid"
  | "unsupported"
  /** A source refused, failed or gave an answer that cannot be whole. */
  | "source"
  | "limit";

export class AppSetError extends FlotillaError<AppSetErrorCode> {}

/** A code host asked not to be called again for a while. */
export class RateLimitError extends AppSetError {
  readonly retryAfterMs: number;

  constructor(message: string, retryAfterMs: number) {
    super("source", message);
    this.retryAfterMs = retryAfterMs;
  }
}

export function invalid(message: string): AppSetError {
  return new AppSetError("invalid", message);
}

/** Says where in the set a failure arose. */
export function located(where: string, cause: unknown): Error {
  return new Error(`${where}: ${describeError(cause)}`, { cause });
}

export function retryAfterMsOf(error: unknown): number | undefined {
  if (error instanceof RateLimitError) return error.retryAfterMs;
  return error instanceof Error ? retryAfterMsOf(error.cause) : undefined;
}
