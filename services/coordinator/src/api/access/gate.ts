import { createHash } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import type { Clock } from "@flotilla/runtime";
import { ApiFailure } from "../errors.ts";
import { crossSiteProblem } from "./loopback.ts";
import { describePermission, onApps, type Permission } from "./permissions.ts";
import { Recent } from "./recent.ts";
import type { HubUser, Reviews } from "./reviews.ts";

export interface Caller {
  /** Absent where no token is needed. */
  readonly user?: string;
  can(permission: Permission): Promise<boolean>;
}

/** Names the sender of a request, or throws why it is not let in. */
export type Gate = (headers: IncomingHttpHeaders) => Promise<Caller>;

/** How long a revoked token or right can go on working. */
export const REVIEW_TTL_MS = 10_000;
const MAX_REMEMBERED = 5000;

export const loopbackGate: Gate = async (headers) => {
  const problem = crossSiteProblem(headers);
  if (problem) throw new ApiFailure("forbidden", problem);
  return { can: async () => true };
};

export function tokenGate(reviews: Reviews, clock: Clock): Gate {
  const users = new Recent<HubUser | undefined>(clock, REVIEW_TTL_MS, MAX_REMEMBERED);
  const decisions = new Recent<boolean>(clock, REVIEW_TTL_MS, MAX_REMEMBERED);
  return async ({ authorization = "" }) => {
    const token = /^Bearer +(\S+)$/i.exec(authorization)?.[1];
    if (!token) throw new ApiFailure("unauthenticated", "a bearer token that the hub accepts is required");
    const digest = createHash("sha256").update(token).digest("base64");
    const user = await users.get(digest, () => reviews.identify(token));
    if (!user) throw new ApiFailure("unauthenticated", "the hub does not accept this token");
    return {
      user: user.username,
      can: (permission) =>
        decisions.get(digest + JSON.stringify(permission), () => reviews.allows(user, permission)),
    };
  };
}

export async function demand(caller: Caller, permission: Permission): Promise<void> {
  if (await caller.can(permission)) return;
  throw new ApiFailure("forbidden", `${caller.user} may not ${describePermission(permission)}`);
}

/** Those of `namespaces` whose apps the caller may list. Having none is a refusal, not an empty list. */
export async function listable(
  caller: Caller,
  namespaces: ReadonlySet<string>,
): Promise<ReadonlySet<string>> {
  if (await caller.can(onApps("list"))) return namespaces;
  const allowed = new Set<string>();
  for (const namespace of namespaces) if (await caller.can(onApps("list", namespace))) allowed.add(namespace);
  const [first] = namespaces;
  if (allowed.size === 0) await demand(caller, onApps("list", first));
  return allowed;
}
