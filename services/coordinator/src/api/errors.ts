import { RefusedError } from "@flotilla/control";
import { isKubeError } from "@flotilla/kube";
import type { ApiError, ApiErrorCode } from "@flotilla/proto";
import { describeError, FlotillaError } from "@flotilla/runtime";

export const HTTP_STATUS: Readonly<Record<ApiErrorCode, number>> = {
  invalid: 400,
  unauthenticated: 401,
  forbidden: 403,
  "not-found": 404,
  conflict: 409,
  internal: 500,
  unavailable: 503,
};

/** A failure whose code and message are meant for the caller. */
export class ApiFailure extends FlotillaError<ApiErrorCode> {}

export function toApiError(error: unknown): ApiError {
  const code = codeOf(error);
  const message = code === "internal" ? "internal error: see the coordinator's log" : describeError(error);
  return {
    error: { code, message: isKubeError(error) && code === "unavailable" ? `the hub: ${message}` : message },
  };
}

function codeOf(error: unknown): ApiErrorCode {
  // The fleet's errors use the same codes.
  if (error instanceof FlotillaError && Object.hasOwn(HTTP_STATUS, error.code)) return error.code;
  if (error instanceof RefusedError || isKubeError(error, "Conflict")) return "conflict";
  if (isKubeError(error, "BadRequest", "Invalid")) return "invalid";
  // A 401 or 403 from the hub is about the coordinator's own rights, and must not sign the caller out.
  return error instanceof FlotillaError ? "unavailable" : "internal";
}
