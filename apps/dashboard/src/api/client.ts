import type { ApiAccepted, ApiError, ApiErrorCode, ApiPage } from "@flotilla/proto";

const TOKEN_KEY = "flotilla.token";
const REQUEST_TIMEOUT_MS = 20_000;
const PAGE_SIZE = 5_000;
const MAX_ITEMS = 50_000;

/** Fires `change` when the token is set or cleared, and `refused` when the coordinator answers 401. */
export const tokenEvents = new EventTarget();

export class RequestError extends Error {
  constructor(
    readonly code: ApiErrorCode,
    message: string,
  ) {
    super(message);
  }
}

export function asRequestError(error: unknown): RequestError {
  return error instanceof RequestError
    ? error
    : new RequestError("unavailable", "The coordinator does not answer.");
}

export function hasToken(): boolean {
  return sessionStorage.getItem(TOKEN_KEY) !== null;
}

/** Kept for this tab only, and never in a cookie, so that no other site can make the browser send it. */
export function setToken(token: string | undefined): void {
  if (token) sessionStorage.setItem(TOKEN_KEY, token);
  else sessionStorage.removeItem(TOKEN_KEY);
  tokenEvents.dispatchEvent(new Event("change"));
}

/** Resolves with a 2xx answer, whose body is still to be read. */
export async function send(path: string, signal: AbortSignal, body?: object): Promise<Response> {
  const token = sessionStorage.getItem(TOKEN_KEY);
  const response = await fetch(path, {
    signal,
    method: body ? "POST" : "GET",
    body: body && JSON.stringify(body),
    headers: {
      ...(token && { authorization: `Bearer ${token}` }),
      ...(body && { "content-type": "application/json" }),
    },
  });
  if (response.ok) return response;
  // A proxy in front may answer with a page of its own.
  const answer: Partial<ApiError> = await response.json().catch(() => ({}));
  const { code = "unavailable", message = `The coordinator answered ${response.status}.` } =
    answer.error ?? {};
  if (code === "unauthenticated" && !path.endsWith("/session"))
    tokenEvents.dispatchEvent(new Event("refused"));
  throw new RequestError(code, message);
}

export async function get<Answer>(path: string, signal: AbortSignal): Promise<Answer> {
  return (await send(path, AbortSignal.any([signal, AbortSignal.timeout(REQUEST_TIMEOUT_MS)]))).json();
}

/** Joins pages up to a bound. `total` tells when there were more. */
export async function getPages<Page extends ApiPage<unknown>>(
  path: string,
  signal: AbortSignal,
): Promise<Page> {
  const all = await get<Page>(`${path}?limit=${PAGE_SIZE}`, signal);
  for (let { next } = all; next !== undefined && all.items.length < MAX_ITEMS; ) {
    const page = await get<Page>(`${path}?limit=${PAGE_SIZE}&after=${encodeURIComponent(next)}`, signal);
    all.items.push(...page.items);
    next = page.next;
  }
  return all;
}

export async function post(path: string, body: object = {}): Promise<ApiAccepted> {
  return (await send(path, AbortSignal.timeout(REQUEST_TIMEOUT_MS), body)).json();
}
