import pino, { type Logger } from "pino";
import { describeError } from "../errors.ts";

export type { Logger };
export const LOG_LEVELS = ["debug", "info", "warn", "error", "silent"] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

/**
 * JSON lines on standard error. Log a failure as `{ err }`: only its message, causes and code are
 * written, because an error's other fields can hold a request and its credentials.
 */
export function createLogger(service: string, level: LogLevel): Logger {
  const err = (error: unknown): object => ({
    message: describeError(error),
    code: error instanceof Error && "code" in error ? error.code : undefined,
    // A stack helps only where the error is a bug.
    stack: error instanceof TypeError || error instanceof RangeError ? error.stack : undefined,
  });
  return pino(
    {
      level,
      base: { service },
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      serializers: { err },
    },
    pino.destination({ dest: 2, sync: true }),
  );
}
