import type { KubeObject, Settings } from "@flotilla/proto";
import { asRecord } from "../json.ts";
import { hasAggregatedRules } from "../normalize.ts";

/** Under `ignoreAggregatedRoles`, an apply leaves the rules that the controller gathered. */
export function keepAggregatedRules(
  desired: KubeObject,
  live: KubeObject,
  { compareOptions }: Settings,
): KubeObject {
  return compareOptions.ignoreAggregatedRoles && hasAggregatedRules(desired) && hasAggregatedRules(live)
    ? { ...desired, rules: live.rules ?? null }
    : desired;
}

export function changesRoleRef(desired: KubeObject, live: KubeObject): boolean {
  if (!desired.apiVersion.startsWith("rbac.authorization.k8s.io/")) return false;
  const [wanted, found] = [asRecord(desired.roleRef), asRecord(live.roleRef)];
  return (
    wanted !== undefined && found !== undefined && (wanted.kind !== found.kind || wanted.name !== found.name)
  );
}
