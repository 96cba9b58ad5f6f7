import { ARGO_API_VERSION, ArgoAnnotation, type HealthStatus, type KubeObject } from "@flotilla/proto";
import type { ResourceHealth } from "./check.ts";

const BEST_TO_WORST: readonly HealthStatus[] = [
  "Healthy",
  "Suspended",
  "Progressing",
  "Missing",
  "Degraded",
  "Unknown",
];

export function isHealthStatus(value: unknown): value is HealthStatus {
  return BEST_TO_WORST.includes(value as HealthStatus);
}

export function worseHealth(left: HealthStatus, right: HealthStatus): HealthStatus {
  return BEST_TO_WORST.indexOf(right) > BEST_TO_WORST.indexOf(left) ? right : left;
}

/** One of an application's top-level resources. */
export type HealthMember = {
  /** Undefined for an object that is in Git but not in the cluster. */
  readonly live: KubeObject | undefined;
  /** Undefined where the kind has no check. */
  readonly health: ResourceHealth | undefined;
  readonly hook?: boolean;
};

/** The worst health among the resources that exist. `appUid` leaves out an application that manages itself. */
export function aggregateHealth(members: readonly HealthMember[], appUid?: string): HealthStatus {
  const resources = members.filter(({ hook }) => !hook);
  if (resources.length > 0 && resources.every(({ live }) => !live)) return "Missing";
  return resources.reduce<HealthStatus>(
    (worst, { live, health }) =>
      live && health && counts(live, health, appUid) ? worseHealth(worst, health.status) : worst,
    "Healthy",
  );
}

function counts(live: KubeObject, { status }: ResourceHealth, appUid: string | undefined): boolean {
  if (live.metadata.annotations?.[ArgoAnnotation.ignoreHealthcheck] === "true") return false;
  if (live.kind !== "Application" || live.apiVersion !== ARGO_API_VERSION) return true;
  return (
    (appUid === undefined || live.metadata.uid !== appUid) && status !== "Missing" && status !== "Unknown"
  );
}
