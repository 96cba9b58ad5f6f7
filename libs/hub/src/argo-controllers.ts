import type { ResourceType } from "@flotilla/kube";
import { isMarkedManaged, type ObjectMeta } from "@flotilla/proto";

export type Workload = {
  readonly metadata: ObjectMeta;
  readonly spec?: { readonly replicas?: number };
  readonly status?: { readonly replicas?: number; readonly terminatingReplicas?: number };
};

export const WORKLOAD_KINDS: readonly ResourceType[] = ["StatefulSet", "Deployment"].map((kind) => ({
  group: "apps",
  version: "v1",
  kind,
  plural: `${kind.toLowerCase()}s`,
  namespaced: true,
}));

const CONTROLLER = /(?:^|-)argo-?cd-(?:.*-)?(application|applicationset)-controller$/;

/** One of Argo CD's controllers. */
export interface ArgoController {
  readonly of: "apps" | "sets";
  /** The controller has pods, or its replica count is above zero. */
  readonly isRunning: boolean;
  /** Flotilla may do this controller's work whenever the controller is not running. */
  readonly isHandedOver: boolean;
}

/** Undefined for any other workload. */
export function asArgoController({ metadata, spec, status }: Workload): ArgoController | undefined {
  const role = [metadata.name, metadata.labels?.["app.kubernetes.io/name"]]
    .map((name) => CONTROLLER.exec(name ?? "")?.[1])
    .find(Boolean);
  if (!role) return undefined;
  return {
    of: role === "application" ? "apps" : "sets",
    isRunning: (spec?.replicas ?? 1) + (status?.replicas ?? 0) + (status?.terminatingReplicas ?? 0) > 0,
    isHandedOver: isMarkedManaged(metadata.annotations),
  };
}

/** Whether this is Argo CD's application or ApplicationSet controller, with pods wanted or still there. */
export function isRunningArgoController(workload: Workload): boolean {
  return asArgoController(workload)?.isRunning ?? false;
}
