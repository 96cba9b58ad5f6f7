import { type IgnoredFields, isRecord, type KubeObject } from "@flotilla/proto";
import { asRecord, childAt, type FieldPath, type JsonObject, own, sameJson } from "../json.ts";
import { itemOfFieldKey } from "../merge/applied.ts";
import { parsePlainJq, plainJqPaths } from "./plain-jq.ts";

/** The fields to leave out, on each side. A list item can have a different index in each. */
export type IgnoredPaths = { readonly desired: readonly FieldPath[]; readonly live: readonly FieldPath[] };

export const NOTHING_IGNORED: IgnoredPaths = { desired: [], live: [] };

/** The expressions among `rules` that `findIgnoredPaths` cannot evaluate. The caller runs them in jq. */
export function expressionsNeedingJq(rules: readonly IgnoredFields[]): string[] {
  return [...new Set(rules.flatMap((rule) => rule.jqPathExpressions ?? []))].filter(
    (text) => !parsePlainJq(text),
  );
}

/** What JSON pointers, plain jq paths and field managers select. */
export function findIgnoredPaths(
  rules: readonly IgnoredFields[],
  desired: KubeObject,
  live: KubeObject,
): IgnoredPaths {
  const found = { desired: selectedPaths(rules, desired), live: selectedPaths(rules, live) };
  const managers = rules.flatMap((rule) => rule.managedFieldsManagers ?? []);
  for (const { manager = "", fieldsV1 } of live.metadata.managedFields ?? []) {
    if (!fieldsV1 || !managers.includes(manager)) continue;
    collectManaged(fieldsV1, { value: live, path: [] }, { value: desired, path: [] }, found);
  }
  return found;
}

export function selectedPaths(rules: readonly IgnoredFields[], object: KubeObject): FieldPath[] {
  return rules.flatMap((rule) => [
    ...(rule.jsonPointers ?? []).flatMap((pointer) => pointerPaths(pointer, object)),
    ...(rule.jqPathExpressions ?? []).flatMap((text) => {
      const steps = parsePlainJq(text);
      return steps ? plainJqPaths(steps, object) : [];
    }),
  ]);
}

function pointerPaths(pointer: string, root: unknown): FieldPath[] {
  const path: (string | number)[] = [];
  let value = root;
  for (const token of pointer.split("/").slice(1)) {
    const name = token.replaceAll("~1", "/").replaceAll("~0", "~");
    const step = Array.isArray(value) && /^\d+$/.test(name) ? Number(name) : name;
    value = childAt(value, step);
    if (value === undefined) return [];
    path.push(step);
  }
  return [path];
}

type Cursor = { readonly value: unknown; readonly path: FieldPath };

/** Follows one key of a `fieldsV1` set. A key field that Git leaves to its default does not prevent a match. */
export function stepOfFieldKey(key: string, value: unknown): string | number | undefined {
  if (key.startsWith("f:")) return key.slice(2);
  const wanted = itemOfFieldKey(key);
  if (wanted === undefined || !Array.isArray(value)) return undefined;
  const matching = (lenient: boolean): number =>
    value.findIndex((item) => {
      if (!isRecord(wanted) || !isRecord(item)) return item === wanted;
      return Object.keys(wanted).every(
        (name) => item[name] === wanted[name] || (lenient && item[name] == null),
      );
    });
  return [matching(false), matching(true)].find((index) => index >= 0);
}

function descend({ value, path }: Cursor, key: string): Cursor {
  const step = stepOfFieldKey(key, value);
  return step === undefined
    ? { value: undefined, path }
    : { value: childAt(value, step), path: [...path, step] };
}

/** Only fields that differ are hidden, so the keys that identify list items stay. */
function collectManaged(
  fields: JsonObject,
  live: Cursor,
  desired: Cursor,
  found: { desired: FieldPath[]; live: FieldPath[] },
): void {
  for (const key of Object.keys(fields)) {
    const [liveChild, desiredChild] = [descend(live, key), descend(desired, key)];
    if (liveChild.value === undefined || sameJson(liveChild.value, desiredChild.value)) continue;
    const children = asRecord(own(fields, key)) ?? {};
    const isLeaf = Object.keys(children).length === 0;
    const isAddedItem = key.startsWith("k:") && "." in children && desiredChild.value === undefined;
    if (!isLeaf && !isAddedItem) {
      collectManaged(children, liveChild, desiredChild, found);
      continue;
    }
    found.live.push(liveChild.path);
    if (desiredChild.value !== undefined) found.desired.push(desiredChild.path);
  }
}
