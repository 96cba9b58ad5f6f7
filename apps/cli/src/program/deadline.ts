import { formatDuration } from "@flotilla/proto";
import { childScope, systemClock } from "@flotilla/runtime";
import { CliError, ExitCode } from "./errors.ts";

/** Aborts with the command's timeout error. Whoever catches it adds what was being waited for. */
export function deadline(timeoutMs: number): AbortSignal {
  const scope = childScope();
  const reason = new CliError(ExitCode.timeout, `timed out after ${formatDuration(timeoutMs)}`);
  if (timeoutMs > 0) systemClock.setTimer(timeoutMs, () => scope.abort(reason));
  return scope.signal;
}

export function isTimeout(error: unknown): error is CliError {
  return error instanceof CliError && error.exitCode === ExitCode.timeout;
}
