import { API_ROOT, type ApiAccepted, type ApiError, type ApiErrorCode, type ApiPage } from "@flotilla/proto";
import { currentCredential, setCredential } from "./credential.ts";

const REQUEST_TIMEOUT_MS = 20_000;
const PAGE_SIZE = 5_000;
const MAX_ITEMS = 50_000;
const HEADERS_TOO_LARGE = 431;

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

async function request(path: string, signal: AbortSignal, token?: string, body?: object): Promise<Response> {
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
  if (token && response.status === HEADERS_TOO_LARGE)
    throw new RequestError("unauthenticated", "The token is too long for the coordinator or its proxy.");
  // A proxy in front may answer with a page of its own.
  const answer: Partial<ApiError> | null = await response.json().catch(() => null);
  throw new RequestError(
    answer?.error?.code ?? "unavailable",
    answer?.error?.message ?? `The coordinator, or a proxy in front of it, answered ${response.status}.`,
  );
}

/** Resolves if the coordinator accepts the token, which is not kept. */
export async function checkToken(token: string): Promise<void> {
  await (await request(`${API_ROOT}/session`, AbortSignal.timeout(REQUEST_TIMEOUT_MS), token)).json();
}

/** Resolves with a 2xx answer, whose body is still to be read. A refused token signs the tab out. */
export async function send(path: string, signal: AbortSignal, body?: object): Promise<Response> {
  const credential = currentCredential();
  const token = credential.kind === "token" ? credential.token : undefined;
  try {
    return await request(path, signal, token, body);
  } catch (error) {
    const { code, message } = asRequestError(error);
    // A late refusal of a former token says nothing about the present one.
    if (code === "unauthenticated" && credential === currentCredential())
      setCredential({ kind: "signed-out", because: token && message });
    throw error;
  }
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
