import type { ResourceType } from "@flotilla/kube";
import type { ObjectMeta } from "@flotilla/proto";

export type Workload = {
  readonly metadata: ObjectMeta;
  readonly spec?: { readonly replicas?: number };
  readonly status?: { readonly replicas?: number };
};

export const WORKLOAD_KINDS: readonly ResourceType[] = ["StatefulSet", "Deployment"].map((kind) => ({
  group: "apps",
  version: "v1",
  kind,
  plural: `${kind.toLowerCase()}s`,
  namespaced: true,
}));

const CONTROLLER = /(^|-)argo-?cd-(.*-)?application(set)?-controller$/;

/** Whether this is Argo CD's application or ApplicationSet controller, with pods wanted or still there. */
export function isRunningArgoController({ metadata, spec, status }: Workload): boolean {
  const names = [metadata.name, metadata.labels?.["app.kubernetes.io/name"]];
  return (
    names.some((name) => name && CONTROLLER.test(name)) && (spec?.replicas ?? 1) + (status?.replicas ?? 0) > 0
  );
}
