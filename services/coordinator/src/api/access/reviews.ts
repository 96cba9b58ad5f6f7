import { apiVersionOf, Kinds, type KubeClient, type ResourceType } from "@flotilla/kube";
import { ApiFailure } from "../errors.ts";
import type { Permission } from "./permissions.ts";

export interface HubUser {
  readonly username: string;
  readonly uid?: string;
  readonly groups?: readonly string[];
  readonly extra?: Readonly<Record<string, readonly string[]>>;
}

/** The hub's word on tokens and rights. Where it cannot be had, these reject: they never guess. */
export interface Reviews {
  identify(token: string): Promise<HubUser | undefined>;
  allows(user: HubUser, permission: Permission): Promise<boolean>;
}

const REVIEW_TIMEOUT_MS = 10_000;
/** Strangers can cause reviews, and must not crowd out the coordinator's other requests to the hub. */
const MAX_IN_FLIGHT = 64;

export function hubReviews(kube: KubeClient): Reviews {
  let inFlight = 0;
  async function review<Status>(type: ResourceType, spec: object): Promise<Status | undefined> {
    if (inFlight >= MAX_IN_FLIGHT) throw new ApiFailure("unavailable", "too many tokens are being checked");
    const request = { apiVersion: apiVersionOf(type), kind: type.kind, metadata: {}, spec };
    inFlight++;
    try {
      const options = { timeoutMs: REVIEW_TIMEOUT_MS };
      return (await kube.create<typeof request & { status?: Status }>(type, request, options)).status;
    } finally {
      inFlight--;
    }
  }
  return {
    async identify(token) {
      const status = await review<{ authenticated?: boolean; user?: HubUser }>(Kinds.tokenReview, { token });
      return status?.authenticated === true && status.user?.username ? status.user : undefined;
    },
    async allows({ username, uid, groups, extra }, resourceAttributes) {
      const spec = { user: username, uid, groups, extra, resourceAttributes };
      return (await review<{ allowed?: boolean }>(Kinds.subjectAccessReview, spec))?.allowed === true;
    },
  };
}
