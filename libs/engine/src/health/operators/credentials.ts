import type { KubeObject } from "@flotilla/proto";
import {
  byCondition,
  byPhase,
  conditionsOf,
  degraded,
  findCondition,
  type HealthChecks,
  health,
  progressing,
  type ResourceHealth,
} from "../check.ts";

const ready = /* @__PURE__ */ byCondition("Ready");
const acmeState = /* @__PURE__ */ byPhase(
  { errored: "Degraded", expired: "Degraded", invalid: "Degraded", valid: "Healthy" },
  "state",
);

/** `Ready` is False all through a first issuance, which is no failure. */
function certificateHealth(object: KubeObject): ResourceHealth {
  const issuing = findCondition(object.status, "Issuing", "True");
  return issuing ? progressing(issuing.message) : ready(object);
}

function certificateRequestHealth(object: KubeObject): ResourceHealth {
  const { status } = object;
  const refusal = findCondition(status, "Denied", "True") ?? findCondition(status, "InvalidRequest", "True");
  if (refusal) return degraded(refusal.message);
  const unready = findCondition(status, "Ready", "False");
  return unready?.reason === "Pending" ? progressing(unready.message) : ready(object);
}

/** Older controllers append one True condition per state (`Ready`, `PartiallyReady`, `NotReady`): the last holds. */
function clusterSecretHealth(object: KubeObject): ResourceHealth {
  const latest = conditionsOf(object.status).findLast(
    ({ type, status }) => status === "True" || type === "Ready",
  );
  if (!latest) return progressing("Waiting for the Ready condition");
  if (latest.type !== "Ready" || latest.status === "False") return degraded(latest.message);
  return health(latest.status === "True" ? "Healthy" : "Progressing", latest.message);
}

/** cert-manager, External Secrets and Sealed Secrets. */
export const CREDENTIAL_CHECKS: HealthChecks = {
  "acme.cert-manager.io": { Challenge: acmeState, Order: acmeState },
  "bitnami.com": { SealedSecret: /* @__PURE__ */ byCondition("Synced") },
  "cert-manager.io": {
    Certificate: certificateHealth,
    CertificateRequest: certificateRequestHealth,
    ClusterIssuer: ready,
    Issuer: ready,
  },
  "external-secrets.io": {
    ClusterExternalSecret: clusterSecretHealth,
    ClusterPushSecret: clusterSecretHealth,
    ClusterSecretStore: ready,
    ExternalSecret: ready,
    PushSecret: ready,
    SecretStore: ready,
  },
};
