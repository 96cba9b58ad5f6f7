import { isKubeError } from "@flotilla/kube";
import { describeError, FlotillaError, hasCode } from "@flotilla/runtime";
import type { Failure } from "../core/effects.ts";

/** Turns what a request threw into a value for the core. It rethrows if the reconcile itself has to stop. */
export function toFailure(error: unknown, signal: AbortSignal): Failure {
  signal.throwIfAborted();
  if (hasCode(error, "fenced") || hasCode(error, "dropped")) throw error;
  const isSchemaError = error instanceof FlotillaError && error.code === "schema-unavailable";
  const cause = isSchemaError ? error.cause : error;
  return {
    code: cause instanceof FlotillaError ? cause.code : "error",
    message: describeError(error),
    // A server that cannot publish its schemas has said nothing about the object either.
    isInterruption:
      isKubeError(cause, "Unreachable", "TooManyRequests", "Timeout") ||
      (isSchemaError && isKubeError(cause, "ServerError")),
  };
}
