export type Verb = "get" | "list" | "watch" | "create" | "update" | "patch" | "delete" | "discovery";

/** What a request's method and URL mean to an API server. */
export interface RequestTarget {
  /** `discovery` covers all that is not about objects: `/api`, `/apis`, `/version`, `/openapi`. */
  readonly verb: Verb;
  readonly group?: string;
  /** The plural, such as `pods`. */
  readonly resource?: string;
  readonly namespace?: string;
  readonly name?: string;
  readonly subresource?: string;
}

export interface ApiRequest extends RequestTarget {
  readonly receivedAtMs: number;
  readonly method: string;
  /** With the query. */
  readonly url: string;
  readonly query: URLSearchParams;
  readonly userAgent: string;
  readonly accept: string;
  readonly httpVersion: string;
  /** Undefined until it is answered. */
  status?: number;
  /** Of the answer's body, so far. */
  bytes: number;
  open: boolean;
}

/** Selects requests: by a function, or by fields that must all be equal. `{}` selects all. */
export type RequestMatch =
  Partial<RequestTarget & Pick<ApiRequest, "method" | "userAgent">> | ((request: ApiRequest) => boolean);

export function matches(match: RequestMatch, request: ApiRequest): boolean {
  if (typeof match === "function") return match(request);
  return Object.entries(match).every(([field, value]) => request[field as keyof ApiRequest] === value);
}

const WRITE_VERBS: Readonly<Record<string, Verb>> = {
  POST: "create",
  PUT: "update",
  PATCH: "patch",
  DELETE: "delete",
};

export function classifyRequest(method: string, url: URL): RequestTarget {
  const [root, ...segments] = url.pathname.split("/").filter(Boolean).map(decodeURIComponent);
  const group = root === "apis" ? segments.shift() : "";
  const path = segments.slice(1);
  if ((root !== "api" && root !== "apis") || path.length === 0) return { verb: "discovery" };
  const namespaced =
    path[0] === "namespaces" && path.length > 2 && !["status", "finalize"].includes(path[2] ?? "");
  const [resource, name, subresource] = namespaced ? path.slice(2) : path;
  const watching = ["true", "1"].includes(url.searchParams.get("watch") ?? "");
  const readVerb = watching ? "watch" : name === undefined ? "list" : "get";
  const verb = WRITE_VERBS[method] ?? readVerb;
  return { verb, group, resource, namespace: namespaced ? path[1] : undefined, name, subresource };
}
