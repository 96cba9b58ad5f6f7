import type { JsonObject } from "../json.ts";

/** What diff and apply need to know about a value. Where there is none, maps merge and lists are replaced. */
export type SchemaNode = ObjectNode | ListNode | ScalarNode;

export type ObjectNode = {
  readonly kind: "object";
  /** Empty for a map. */
  readonly fields: ReadonlyMap<string, FieldSchema>;
  /** Present for a map: the schema of its values. */
  readonly values?: FieldSchema;
  /** A Go struct: the server stores no other fields. */
  readonly closed?: boolean;
  /** Server-side apply replaces it whole. */
  readonly atomic?: boolean;
  /** At most one of these may be set. */
  readonly exclusive?: readonly string[];
  /** When one of these changes, the others keep only what Git sets. */
  readonly linked?: readonly string[];
  /** In a list: names must be unique and, if "required", present as soon as there are two items. */
  readonly portNames?: "required" | "optional";
};

export type ListNode = {
  readonly kind: "list";
  readonly items: SchemaNode | undefined;
  /** The fields that identify an item in a client-side apply. Empty for a set, absent for a list replaced whole. */
  readonly clientKeys?: readonly string[];
  /** The same for a server-side apply. */
  readonly serverKeys?: readonly string[];
  /** Each item is a union: when it changes, it keeps only what Git sets. */
  readonly retainKeys?: boolean;
};

export type ScalarNode = { readonly kind: "scalar"; readonly format: "quantity" | "bytes" | "duration" };

/** The server chooses the value, and keeps it when the field is cleared. */
export const ALLOCATED = Symbol("allocated");

/** Works out a default from the fields that Git sets beside it. */
export type DefaultRule = (siblings: JsonObject) => unknown;

export type FieldSchema = {
  readonly node?: SchemaNode;
  /** What the server fills in when the field is unset: a JSON value, a `DefaultRule` or `ALLOCATED`. */
  readonly fallback?: unknown;
  /** The server reads `0`, `false`, `""`, `[]` or an empty map here as unset. */
  readonly dropsZero?: boolean;
  /** Others add entries here, so removing the field from Git removes only Git's own entries. */
  readonly communal?: boolean;
};

/** The reduced OpenAPI document of one group and version. */
export type GroupVersionSchema = {
  readonly kinds: ReadonlyMap<string, SchemaNode>;
  /** Built-in types by their Go name, such as `PodSpec`, for `knownTypeFields`. */
  readonly types: ReadonlyMap<string, SchemaNode>;
};

export function isBuiltIn(kind: SchemaNode | undefined): boolean {
  return kind?.kind === "object" && kind.closed === true;
}

export function fieldOf(node: SchemaNode | undefined, name: string): FieldSchema | undefined {
  return node?.kind === "object" ? (node.fields.get(name) ?? node.values) : undefined;
}

export function itemsOf(node: SchemaNode | undefined): SchemaNode | undefined {
  return node?.kind === "list" ? node.items : undefined;
}

const STRING_MAP: FieldSchema = {
  node: { kind: "object", fields: new Map(), values: {} },
  dropsZero: true,
  communal: true,
};

const METADATA: SchemaNode = {
  kind: "object",
  fields: new Map([
    ["labels", STRING_MAP],
    ["annotations", STRING_MAP],
    [
      "finalizers",
      { node: { kind: "list", items: undefined, clientKeys: [], serverKeys: [] }, dropsZero: true },
    ],
  ]),
};

/** For a kind whose server publishes no schema. */
export const UNKNOWN_KIND: SchemaNode = {
  kind: "object",
  fields: new Map([["metadata", { node: METADATA }]]),
};
