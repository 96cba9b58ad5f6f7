import { FIELD_MANAGER, type KubeObject, type ManagedFieldsEntry } from "@flotilla/proto";
import { asRecord, type JsonObject, withChanges } from "../json.ts";
import { type Applied, AppliedFields } from "../merge/applied.ts";

export const CLIENT_SIDE_APPLY_MANAGER = "kubectl-client-side-apply";

function isOurApply({ manager, operation, subresource }: ManagedFieldsEntry): boolean {
  return manager === FIELD_MANAGER && operation === "Apply" && !subresource;
}

/** Our own earlier client-side applies count too: they would keep alive every field that Git later drops. */
function migrates(
  { manager, operation, subresource }: ManagedFieldsEntry,
  from: string | undefined,
): boolean {
  return (
    from !== undefined &&
    operation === "Update" &&
    !subresource &&
    (manager === from || manager === FIELD_MANAGER)
  );
}

/** The `fieldsV1` set of our last server-side apply. */
export function appliedFieldSet(object: KubeObject): JsonObject | undefined {
  return object.metadata.managedFields?.find(isOurApply)?.fieldsV1;
}

/** What our last server-side apply set, given that the fields of `migrateFrom` will be ours before the next. */
export function appliedFieldsOf(live: KubeObject, migrateFrom: string | undefined): Applied | undefined {
  const ours = appliedFieldSet(live);
  const others = (live.metadata.managedFields ?? [])
    .filter((entry) => !isOurApply(entry) && !migrates(entry, migrateFrom))
    .map((entry) => entry.fieldsV1 ?? {});
  return ours && new AppliedFields(ours, others);
}

/** The merge patch that hands the fields of client-side applies to our server-side apply. Undefined if there are none. */
export function managerMigrationPatch(live: KubeObject, from: string): JsonObject | undefined {
  const entries = live.metadata.managedFields ?? [];
  const moving = entries.filter((entry) => migrates(entry, from));
  const target = entries.find(isOurApply) ?? moving.at(-1);
  if (moving.length === 0 || !target) return undefined;
  // Field names mean something only within one API version.
  const sets = [target, ...moving].filter((entry) => entry.apiVersion === target.apiVersion);
  const fieldsV1 = sets.reduce((union, entry) => unite(union, entry.fieldsV1 ?? {}), {});
  const managedFields = [
    { ...target, manager: FIELD_MANAGER, operation: "Apply", fieldsV1 },
    ...entries.filter((entry) => entry !== target && !moving.includes(entry)),
  ];
  return { metadata: { managedFields, resourceVersion: live.metadata.resourceVersion } };
}

export function unite(left: JsonObject, right: JsonObject): JsonObject {
  const united = Object.entries(right).map(
    ([key, fields]) => [key, unite(asRecord(left[key]) ?? {}, asRecord(fields) ?? {})] as const,
  );
  return withChanges(left, united);
}
