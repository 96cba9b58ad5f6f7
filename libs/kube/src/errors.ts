import { FlotillaError } from "@flotilla/runtime";

/** Why a call failed. The first group is the server's answer; the second never got one. */
export type KubeErrorCode =
  | "BadRequest"
  | "Unauthorized"
  | "Forbidden"
  | "NotFound"
  | "AlreadyExists"
  | "Conflict"
  | "Expired"
  | "TooLarge"
  | "Invalid"
  | "TooManyRequests"
  | "ServerError"
  | "Rejected"
  | "Timeout"
  | "Unreachable"
  | "BadResponse"
  | "ResponseTooLarge"
  | "AuthFailed"
  | "BadConfig";

export interface StatusCause {
  readonly reason?: string;
  readonly message?: string;
  readonly field?: string;
}

/** The body of a Kubernetes error answer. */
export interface KubeStatus {
  readonly code?: number;
  readonly reason?: string;
  readonly message?: string;
  readonly details?: { readonly causes?: readonly StatusCause[]; readonly retryAfterSeconds?: number };
}

interface KubeErrorDetails {
  readonly cause?: unknown;
  readonly status?: KubeStatus;
  readonly retryAfterMs?: number;
  readonly unsent?: boolean;
}

/** A failed call. When the server answered, `message` is the server's own. */
export class KubeError extends FlotillaError<KubeErrorCode> {
  /** The server's answer, with the HTTP status as its `code`. Absent when there was none. */
  readonly status: KubeStatus | undefined;
  readonly retryAfterMs: number | undefined;
  /** The server is known not to have processed the request, so even a write can be repeated. */
  readonly unsent: boolean;

  constructor(code: KubeErrorCode, message: string, details: KubeErrorDetails = {}) {
    super(code, message, { cause: details.cause });
    this.name = "KubeError";
    this.status = details.status;
    this.retryAfterMs = details.retryAfterMs;
    this.unsent = details.unsent ?? false;
  }
}

/** Whether `error` is a KubeError with one of `codes`, or with any code when none is given. */
export function isKubeError(error: unknown, ...codes: readonly KubeErrorCode[]): error is KubeError {
  return error instanceof KubeError && (codes.length === 0 || codes.includes(error.code));
}

const CODE_BY_HTTP_STATUS: Readonly<Record<number, KubeErrorCode>> = {
  400: "BadRequest",
  401: "Unauthorized",
  403: "Forbidden",
  404: "NotFound",
  409: "Conflict",
  410: "Expired",
  413: "TooLarge",
  422: "Invalid",
  429: "TooManyRequests",
};

const MAX_RETRY_AFTER_MS = 60_000;

export function errorFromStatus(status: KubeStatus, retryAfterHeader?: string): KubeError {
  const httpStatus = status.code ?? 500;
  const fallback = httpStatus >= 500 ? "ServerError" : "Rejected";
  const code =
    status.reason === "AlreadyExists" ? "AlreadyExists" : (CODE_BY_HTTP_STATUS[httpStatus] ?? fallback);
  const seconds = Number(retryAfterHeader ?? status.details?.retryAfterSeconds);
  const retryAfterMs = seconds >= 0 ? Math.min(seconds * 1000, MAX_RETRY_AFTER_MS) : undefined;
  return new KubeError(code, status.message || `the server answered ${httpStatus}`, { status, retryAfterMs });
}
