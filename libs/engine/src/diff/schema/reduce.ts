import { isRecord } from "@flotilla/proto";
import { BUILT_IN_CONSTRAINTS, BUILT_IN_DEFAULTS } from "./defaults.ts";
import type { FieldSchema, GroupVersionSchema, ListNode, ObjectNode, SchemaNode } from "./types.ts";
import { dropsZeroScalar } from "./zero-values.ts";

type OpenApiSchema = {
  readonly $ref?: string;
  readonly allOf?: readonly OpenApiSchema[];
  readonly type?: string;
  readonly format?: string;
  readonly default?: unknown;
  readonly properties?: Readonly<Record<string, OpenApiSchema>>;
  readonly additionalProperties?: OpenApiSchema | boolean;
  readonly items?: OpenApiSchema;
  readonly "x-kubernetes-group-version-kind"?: readonly { group: string; version: string; kind: string }[];
  readonly "x-kubernetes-list-map-keys"?: readonly string[];
  readonly "x-kubernetes-list-type"?: string;
  readonly "x-kubernetes-map-type"?: string;
  readonly "x-kubernetes-patch-merge-key"?: string;
  readonly "x-kubernetes-patch-strategy"?: string;
};

type Definitions = Readonly<Record<string, OpenApiSchema>>;

/** Custom groups can end in `k8s.io` too, so the prefix names the Go modules. */
const BUILT_IN_NAME =
  /^io\.k8s\.(?:api|apimachinery|apiextensions-apiserver|kube-aggregator)\..*\.([A-Za-z0-9]+)(?:_v\d+)?$/;
const COMMUNAL_METADATA = ["annotations", "finalizers", "labels", "ownerReferences"];

const NO_FIELDS: ReadonlyMap<string, FieldSchema> = new Map();
const PLAIN_FIELD: FieldSchema = {};
const ZERO_DROPPING_FIELD: FieldSchema = { dropsZero: true };
const BYTES: SchemaNode = { kind: "scalar", format: "bytes" };
export const QUANTITY: SchemaNode = { kind: "scalar", format: "quantity" };
export const DURATION: SchemaNode = { kind: "scalar", format: "duration" };

/** Keeps from an OpenAPI v3 document only what diff and apply read: a small fraction of it. */
export function reduceOpenApi(document: unknown, apiVersion: string): GroupVersionSchema {
  const definitions = isRecord(document) && isRecord(document.components) && document.components.schemas;
  if (!isRecord(definitions)) throw new Error(`the OpenAPI document of ${apiVersion} holds no schemas`);
  const reducer = new Reducer(definitions as Definitions);
  const kinds = new Map<string, SchemaNode>();
  for (const [name, definition] of Object.entries(definitions as Definitions)) {
    for (const { group, version, kind } of definition["x-kubernetes-group-version-kind"] ?? []) {
      const node = (group ? `${group}/${version}` : version) === apiVersion && reducer.named(name);
      if (node) kinds.set(kind, node);
    }
  }
  return { kinds, types: reducer.builtInTypes };
}

class Reducer {
  readonly builtInTypes = new Map<string, SchemaNode>();
  readonly #definitions: Definitions;
  readonly #reduced = new Map<string, SchemaNode | undefined>();

  constructor(definitions: Definitions) {
    this.#definitions = definitions;
  }

  named(name: string): SchemaNode | undefined {
    if (this.#reduced.has(name)) return this.#reduced.get(name);
    const type = BUILT_IN_NAME.exec(name)?.[1];
    if (type === "Quantity") return QUANTITY;
    // These unions are published without structure. Their other forms, a boolean or a list, merge as plain JSON.
    if (type?.startsWith("JSONSchemaPropsOr")) return this.named(name.replace(/Or[A-Za-z]+$/, ""));
    const definition = this.#definitions[name];
    if (!definition?.properties) return undefined;
    // Recorded before its fields are filled in, since a type can contain itself.
    const fields = new Map<string, FieldSchema>();
    const node = objectNode(definition, fields, type);
    this.#reduced.set(name, node);
    if (type) this.builtInTypes.set(type, node);
    this.#fill(fields, definition, type);
    return node;
  }

  #fill(fields: Map<string, FieldSchema>, schema: OpenApiSchema, type: string | undefined): void {
    for (const [name, property] of Object.entries(schema.properties ?? {})) {
      const field = type ? this.#builtInField(type, name, property) : this.#customField(property);
      if (type || field !== PLAIN_FIELD) fields.set(name, field);
    }
  }

  #customField(property: OpenApiSchema): FieldSchema {
    const node = this.#node(property, false);
    return node || property.default !== undefined ? { node, fallback: property.default } : PLAIN_FIELD;
  }

  #builtInField(type: string, name: string, property: OpenApiSchema): FieldSchema {
    const node = this.#node(property, true);
    const fallback = BUILT_IN_DEFAULTS[type]?.[name] ?? property.default;
    const isCollection = property.type === "array" || property.additionalProperties !== undefined;
    const dropsZero = isCollection || dropsZeroScalar(type, name, property.type);
    if (!node && fallback === undefined) return dropsZero ? ZERO_DROPPING_FIELD : PLAIN_FIELD;
    return { node, fallback, dropsZero, communal: type === "ObjectMeta" && COMMUNAL_METADATA.includes(name) };
  }

  #node(schema: OpenApiSchema, builtIn: boolean): SchemaNode | undefined {
    const reference = schema.$ref ?? schema.allOf?.[0]?.$ref;
    if (reference) return this.named(reference.slice(reference.lastIndexOf("/") + 1));
    if (schema.type === "array") return listNode(schema, schema.items && this.#node(schema.items, builtIn));
    if (schema.format === "byte" && builtIn) return BYTES;
    const atomic = schema["x-kubernetes-map-type"] === "atomic";
    if (isRecord(schema.additionalProperties)) {
      const node = this.#node(schema.additionalProperties, builtIn);
      return { kind: "object", fields: NO_FIELDS, values: node ? { node } : PLAIN_FIELD, atomic };
    }
    const fields = new Map<string, FieldSchema>();
    this.#fill(fields, schema, undefined);
    // Most of a large custom schema says nothing that plain JSON does not.
    return fields.size > 0 || atomic ? objectNode(schema, fields, undefined) : undefined;
  }
}

function objectNode(
  schema: OpenApiSchema,
  fields: ObjectNode["fields"],
  type: string | undefined,
): ObjectNode {
  const atomic = schema["x-kubernetes-map-type"] === "atomic";
  if (!type) return { kind: "object", fields, atomic };
  return { kind: "object", fields, atomic, closed: true, ...BUILT_IN_CONSTRAINTS[type] };
}

function listNode(schema: OpenApiSchema, items: SchemaNode | undefined): ListNode | undefined {
  const strategy = schema["x-kubernetes-patch-strategy"] ?? "";
  const mergeKey = schema["x-kubernetes-patch-merge-key"];
  const mapKeys = schema["x-kubernetes-list-map-keys"];
  // The map keys are the finer of the two: they tell 53/TCP from 53/UDP, which the merge key cannot.
  const clientKeys = strategy.includes("merge") ? (mapKeys ?? (mergeKey ? [mergeKey] : [])) : undefined;
  const listType = schema["x-kubernetes-list-type"];
  const serverKeys = listType === undefined ? clientKeys : listType === "set" ? [] : mapKeys;
  if (!items && !clientKeys && !serverKeys) return undefined;
  return { kind: "list", items, clientKeys, serverKeys, retainKeys: strategy.includes("retainKeys") };
}
