import type { Hub } from "./connect.ts";

const TIMEOUT_MS = 2000;

/** The name to record a sync under: the user name that the hub reports, or else the local one. */
export async function whoAmI(hub: Hub, signal: AbortSignal): Promise<string> {
  const review = await hub.kube
    .json<{ status?: { userInfo?: { username?: string } } }>({
      method: "POST",
      path: "/apis/authentication.k8s.io/v1/selfsubjectreviews",
      body: { apiVersion: "authentication.k8s.io/v1", kind: "SelfSubjectReview" },
      timeoutMs: TIMEOUT_MS,
      signal,
    })
    // Kubernetes has this API since 1.28.
    .catch(() => undefined);
  return review?.status?.userInfo?.username ?? (process.env.USER || "flotilla");
}
