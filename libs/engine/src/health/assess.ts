import { ArgoFinalizer, type KubeObject, splitApiVersion } from "@flotilla/proto";
import { type HealthCheck, type HealthChecks, progressing, type ResourceHealth } from "./check.ts";
import { KUBERNETES_CHECKS } from "./kubernetes/checks.ts";
import { ARGO_CHECKS } from "./operators/argo.ts";
import { CREDENTIAL_CHECKS } from "./operators/credentials.ts";
import { DATA_CHECKS } from "./operators/data.ts";
import { GATEWAY_CHECKS } from "./operators/gateway.ts";
import { PLATFORM_CHECKS } from "./operators/platform.ts";

const OPERATOR_CHECKS: HealthChecks = {
  "argoproj.io": ARGO_CHECKS,
  "gateway.networking.k8s.io": GATEWAY_CHECKS,
  ...CREDENTIAL_CHECKS,
  ...DATA_CHECKS,
  ...PLATFORM_CHECKS,
};

const BEING_DELETED = /* @__PURE__ */ progressing("Being deleted");

function checkIn(checks: HealthChecks, group: string, kind: string): HealthCheck | undefined {
  const kinds = Object.hasOwn(checks, group) ? checks[group] : undefined;
  return kinds && Object.hasOwn(kinds, kind) ? kinds[kind] : undefined;
}

function checkFor(group: string, kind: string): HealthCheck | undefined {
  return checkIn(KUBERNETES_CHECKS, group, kind) ?? checkIn(OPERATOR_CHECKS, group, kind);
}

/** Whether health depends on more than the object's metadata. */
export function hasBuiltInHealth(group: string, kind: string): boolean {
  return checkFor(group, kind) !== undefined;
}

/** The rule that comes before every check and script. A hook is held back until its result has been read. */
export function deletionHealth({ metadata }: KubeObject): ResourceHealth | undefined {
  if (!metadata.deletionTimestamp) return undefined;
  const isHeldHook = Array.isArray(metadata.finalizers) && metadata.finalizers.includes(ArgoFinalizer.hook);
  return isHeldHook ? undefined : BEING_DELETED;
}

/** Undefined where the kind has no check. A DaemonSet is judged with no memory: see `assessDaemonSet`. */
export function builtInHealth(object: KubeObject): ResourceHealth | undefined {
  return deletionHealth(object) ?? checkFor(splitApiVersion(object.apiVersion).group, object.kind)?.(object);
}

/**
 * The verdict of the kind's own check, for an object read from a file. Dumps of custom resources are often
 * taken during teardown, so only Kubernetes' own kinds count a deletion here.
 */
export function offlineHealth(object: KubeObject): ResourceHealth | undefined {
  const { group } = splitApiVersion(object.apiVersion);
  if (checkIn(KUBERNETES_CHECKS, group, object.kind)) return builtInHealth(object);
  return checkIn(OPERATOR_CHECKS, group, object.kind)?.(object);
}
