import { isRecord, type KubeObject, type Settings } from "@flotilla/proto";
import { overridesFor } from "./ignore/rules.ts";
import { isEmptyCollection, own, withChanges } from "./json.ts";
import { DURATION, QUANTITY } from "./schema/reduce.ts";
import { canonicalScalar } from "./schema/scalars.ts";
import {
  type FieldSchema,
  fieldOf,
  type GroupVersionSchema,
  itemsOf,
  type SchemaNode,
} from "./schema/types.ts";

/** A part of a custom resource that holds a built-in type. Lists on the way are entered item by item. */
export type KnownTypeField = { readonly field: string; readonly type: string };

const CORE_PREFIX = "core/v1/";
const RESOURCE_LIST: SchemaNode = { kind: "object", fields: new Map(), values: { node: QUANTITY } };
const STANDALONE_TYPES: ReadonlyMap<string, SchemaNode> = new Map<string, SchemaNode>([
  ["core/Quantity", QUANTITY],
  ["core/v1/ResourceList", RESOURCE_LIST],
  ["meta/v1/Duration", DURATION],
]);
const ROLLOUT_POD_SPEC: KnownTypeField = { field: "spec.template.spec", type: "core/v1/PodSpec" };

export function knownTypeFieldsFor(object: KubeObject, settings: Settings): KnownTypeField[] {
  const fields = overridesFor(object, settings).flatMap((override) => override.knownTypeFields ?? []);
  const isRollout = object.kind === "Rollout" && object.apiVersion.startsWith("argoproj.io/");
  return isRollout ? [...fields, ROLLOUT_POD_SPEC] : fields;
}

/** Whether any of `fields` needs the schema of the core group. */
export function needsCoreTypes(fields: readonly KnownTypeField[]): boolean {
  return fields.some(({ type }) => !STANDALONE_TYPES.has(type));
}

/** `object` with each known field written as the built-in type would store it. An unknown type changes nothing. */
export function canonicalizeKnownTypes(
  object: KubeObject,
  fields: readonly KnownTypeField[],
  core: GroupVersionSchema | undefined,
): KubeObject {
  let result: unknown = object;
  for (const { field, type } of fields) {
    const node = STANDALONE_TYPES.get(type) ?? core?.types.get(type.replace(CORE_PREFIX, ""));
    if (node) result = canonicalizeAt(result, field.split("."), node);
  }
  return result as KubeObject;
}

function canonicalizeAt(value: unknown, steps: readonly string[], node: SchemaNode): unknown {
  if (Array.isArray(value)) return value.map((item) => canonicalizeAt(item, steps, node));
  const [step, ...rest] = steps;
  if (step === undefined) return canonicalize(node, value);
  if (!isRecord(value) || !Object.hasOwn(value, step)) return value;
  return withChanges(value, [[step, canonicalizeAt(own(value, step), rest, node)]]);
}

function canonicalize(node: SchemaNode | undefined, value: unknown): unknown {
  if (!node) return value;
  if (Array.isArray(value)) return value.map((item) => canonicalize(itemsOf(node), item));
  if (!isRecord(value)) return canonicalScalar(node, value);
  const changes = Object.entries(value).map(([name, child]) => {
    const field = fieldOf(node, name);
    const next = canonicalize(field?.node, child);
    return [name, isUnset(field, next) ? undefined : next] as const;
  });
  return withChanges(value, changes);
}

function isUnset(field: FieldSchema | undefined, value: unknown): boolean {
  if (value === null) return true;
  if (isEmptyCollection(value)) return field?.dropsZero === true || isRecord(field?.fallback);
  return field?.dropsZero === true && !value;
}
