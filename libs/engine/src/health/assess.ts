import { ArgoFinalizer, type KubeObject, type Settings, splitApiVersion } from "@flotilla/proto";
import { own } from "../diff/json.ts";
import { type HealthCheck, type HealthChecks, progressing, type ResourceHealth } from "./check.ts";
import { KUBERNETES_CHECKS } from "./kubernetes/checks.ts";
import { ARGO_CHECKS } from "./operators/argo.ts";
import { CLOUD_CHECKS } from "./operators/cloud.ts";
import { CREDENTIAL_CHECKS } from "./operators/credentials.ts";
import { DATA_CHECKS } from "./operators/data.ts";
import { DELIVERY_CHECKS } from "./operators/delivery.ts";
import { GATEWAY_CHECKS } from "./operators/gateway.ts";
import { OBSERVABILITY_CHECKS } from "./operators/observability.ts";
import { PLATFORM_CHECKS } from "./operators/platform.ts";
import { SERVING_CHECKS } from "./operators/serving.ts";
import { optIn, standardHealth } from "./standard-conditions.ts";

const OPERATOR_CHECKS: HealthChecks = {
  "argoproj.io": ARGO_CHECKS,
  "gateway.networking.k8s.io": GATEWAY_CHECKS,
  ...CLOUD_CHECKS,
  ...CREDENTIAL_CHECKS,
  ...DATA_CHECKS,
  ...DELIVERY_CHECKS,
  ...OBSERVABILITY_CHECKS,
  ...PLATFORM_CHECKS,
  ...SERVING_CHECKS,
};

const BEING_DELETED = /* @__PURE__ */ progressing("Being deleted");

type OptIns = Pick<Settings, "standardConditions">;

function kubernetesCheck(group: string, kind: string): HealthCheck | undefined {
  return own(own(KUBERNETES_CHECKS, group), kind);
}

/** The group's own entry first, then that of each shorter suffix. */
function operatorCheck(group: string, kind: string): HealthCheck | undefined {
  const kinds = own(OPERATOR_CHECKS, group);
  const check = own(kinds, kind) ?? own(kinds, "*");
  const dot = group.indexOf(".", group.startsWith("*.") ? 2 : 0);
  return check ?? (dot < 0 ? undefined : operatorCheck(`*${group.slice(dot)}`, kind));
}

/** A pattern may be broad, so only a kind that is opted in by name gives up the check written for it. */
function checkFor(group: string, kind: string, settings: OptIns): HealthCheck | undefined {
  const core = kubernetesCheck(group, kind);
  if (core) return core;
  const opted = optIn(group, kind, settings);
  if (opted === "by name") return standardHealth;
  const check = operatorCheck(group, kind);
  if (!opted) return check;
  return check ? (object) => check(object) ?? standardHealth(object) : standardHealth;
}

/** Whether health depends on more than the object's metadata. */
export function hasBuiltInHealth(group: string, kind: string, settings: OptIns = {}): boolean {
  return checkFor(group, kind, settings) !== undefined;
}

/** Whether the rule for standard conditions judges the kind, unless a script does. */
export function usesStandardConditions(group: string, kind: string, settings: OptIns): boolean {
  return checkFor(group, kind, settings) === standardHealth;
}

/** The rule that comes before every check and script. A hook is held back until its result has been read. */
export function deletionHealth({ metadata }: KubeObject): ResourceHealth | undefined {
  if (!metadata.deletionTimestamp) return undefined;
  const isHeldHook = Array.isArray(metadata.finalizers) && metadata.finalizers.includes(ArgoFinalizer.hook);
  return isHeldHook ? undefined : BEING_DELETED;
}

/** Undefined where the kind has no check. A DaemonSet is judged with no memory: see `assessDaemonSet`. */
export function builtInHealth(object: KubeObject, settings: OptIns = {}): ResourceHealth | undefined {
  const { group } = splitApiVersion(object.apiVersion);
  return deletionHealth(object) ?? checkFor(group, object.kind, settings)?.(object);
}

/**
 * The verdict of the kind's own check, for an object read from a file. Dumps of custom resources are often
 * taken during teardown, so only Kubernetes' own kinds count a deletion here.
 */
export function offlineHealth(object: KubeObject, settings: OptIns = {}): ResourceHealth | undefined {
  const { group } = splitApiVersion(object.apiVersion);
  if (kubernetesCheck(group, object.kind)) return builtInHealth(object);
  return checkFor(group, object.kind, settings)?.(object);
}
