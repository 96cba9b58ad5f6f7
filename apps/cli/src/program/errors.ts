import { describeError } from "@flotilla/runtime";
import { oneLine } from "../output/text.ts";

/** These are a promise to scripts; docs/cli.md lists them. */
export const ExitCode = {
  ok: 0,
  /** The command ran and the answer is no: a failed sync, a difference, a blocker. */
  failed: 1,
  usage: 2,
  timeout: 3,
  /** What the command needs is missing, unreachable or refused. */
  unavailable: 4,
} as const;
export type ExitCode = (typeof ExitCode)[keyof typeof ExitCode];

/** An error that chooses the exit code. Any other error is printed in the same way and exits with 1. */
export class CliError extends Error {
  readonly exitCode: ExitCode;

  constructor(exitCode: ExitCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.exitCode = exitCode;
  }
}

export function usageError(message: string): CliError {
  return new CliError(ExitCode.usage, message);
}

export function unavailable(message: string, cause?: unknown): CliError {
  return new CliError(ExitCode.unavailable, message, { cause });
}

/** Prints the error as one line, and returns the exit code that it stands for. */
export function report(error: unknown): ExitCode {
  process.stderr.write(`flotilla: ${oneLine(describeError(error))}\n`);
  if (process.env.FLOTILLA_DEBUG) console.error(error);
  return error instanceof CliError ? error.exitCode : ExitCode.failed;
}
