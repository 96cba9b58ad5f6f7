import type { KubeObject } from "@flotilla/proto";
import { dumpYaml } from "@flotilla/yaml";
import { capitalized, type Prose, wrap } from "./prose.ts";

export interface Schema {
  readonly type?: string;
  readonly description?: string;
  readonly properties?: Readonly<Record<string, Schema>>;
  readonly items?: Schema;
  readonly required?: readonly string[];
  readonly enum?: readonly string[];
  readonly default?: unknown;
  readonly [keyword: string]: unknown;
}

const DURATION = "^(0|([0-9]+h)?([0-9]+m)?([0-9]+s)?)$";
const SHARED_TYPES = 24;

/** Makes OpenAPI schemas as an operator's code generator does, in which the same types recur in many places. */
export class SchemaMaker {
  readonly #prose: Prose;
  /** Each may hold earlier ones, as a pod's type holds a container's. */
  readonly #shared: Schema[] = [];

  constructor(prose: Prose) {
    this.#prose = prose;
    for (let index = 0; index < SHARED_TYPES; index++) this.#shared.push(this.#object(1 + (index % 3)));
  }

  /** Adds fields to `given` until the schema takes about `bytes` in a CRD's file. */
  spec(bytes: number, given: Readonly<Record<string, Schema>> = {}): Schema {
    const properties = { ...given };
    for (let room = bytes; room > 1000; ) {
      const field = this.#field(4);
      const size = sizeInFile(field);
      if (size > Math.min(room, bytes / 4)) continue;
      properties[this.#prose.field()] = field;
      room -= size;
    }
    return { description: this.#description(), properties, type: "object" };
  }

  #field(depth: number): Schema {
    const prose = this.#prose;
    const description = this.#description();
    if (depth === 0 || prose.chance(0.62)) return { description, ...this.#scalar() };
    const known = prose.chance(0.12) ? prose.pick(this.#shared) : undefined;
    const inner = known ?? this.#object(depth - 1);
    if (prose.chance(0.65)) return { ...inner, description };
    return { description, items: inner, type: "array", "x-kubernetes-list-type": "atomic" };
  }

  #object(depth: number): Schema {
    const prose = this.#prose;
    const properties = Object.fromEntries(prose.some(2, 7, () => [prose.field(), this.#field(depth)]));
    const required = prose.chance(0.4) && { required: Object.keys(properties).slice(0, 1) };
    return { description: this.#description(), properties, ...required, type: "object" };
  }

  #scalar(): Schema {
    const prose = this.#prose;
    const choices = [...new Set(prose.some(2, 5, () => capitalized(prose.noun())))];
    return prose.oneOf<Schema>([
      { type: "string" },
      { type: "string" },
      { minLength: 1, type: "string" },
      { pattern: DURATION, type: "string" },
      { enum: choices, type: "string" },
      { default: choices[0], enum: choices, type: "string" },
      { type: "boolean" },
      { format: "int32", type: "integer" },
      { items: { type: "string" }, type: "array" },
      { additionalProperties: { type: "string" }, type: "object" },
      { anyOf: [{ type: "integer" }, { type: "string" }], "x-kubernetes-int-or-string": true },
    ]);
  }

  /** Some generators keep the line breaks of a comment, and others join its lines. */
  #description(): string {
    const prose = this.#prose;
    const text = prose.paragraph(1, prose.chance(0.25) ? 7 : 2);
    return prose.chance(0.5) ? wrap(text, 90).join("\n") : text;
  }
}

/** A field of `spec` is indented by this much in a CRD. */
const SPEC_INDENT = 16;

function sizeInFile(field: Schema): number {
  const text = foldedYaml(field);
  return text.length + SPEC_INDENT * text.split("\n").length;
}

/** YAML whose long descriptions are folded over several lines, as Go's YAML library writes them. */
export function foldedYaml(value: unknown): string {
  return dumpYaml(value, { sortKeys: true }).replace(
    /^( *)description: (The .*)$/gm,
    (_, indent: string, text: string) => `${indent}description: ${wrap(text, 64).join(`\n${indent}  `)}`,
  );
}

export function crdOf(group: string, kind: string, spec: Schema, status: Schema): KubeObject {
  const singular = kind.toLowerCase();
  const plural = `${singular}s`;
  const text = { type: "string" };
  const properties = { apiVersion: text, kind: text, metadata: { type: "object" }, spec, status };
  const version = {
    name: "v1",
    served: true,
    storage: true,
    additionalPrinterColumns: [{ jsonPath: ".metadata.creationTimestamp", name: "Age", type: "date" }],
    schema: { openAPIV3Schema: { properties, required: ["spec"], type: "object" } },
    subresources: { status: {} },
  };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}`, annotations: { [`${group}/version`]: "1.0.0" } },
    spec: {
      group,
      names: { kind, listKind: `${kind}List`, plural, singular },
      scope: "Namespaced",
      versions: [version],
    },
  };
}

/** A value that fits the schema. It sets a few optional fields, and all that the server would otherwise default. */
export function sampleOf(prose: Prose, schema: Schema): unknown {
  const { properties, required = [], items } = schema;
  if (properties) {
    const fields = Object.entries(properties);
    const chosen = fields.filter(
      ([name, field], index) =>
        index === 0 || required.includes(name) || "default" in field || prose.chance(1 / fields.length),
    );
    return Object.fromEntries(chosen.map(([name, field]) => [name, sampleOf(prose, field)]));
  }
  if (items) return prose.some(1, 2, () => sampleOf(prose, items));
  if (schema.enum) return prose.oneOf(schema.enum);
  if (schema.type === "string") return schema.pattern ? `${prose.integer(1, 59)}s` : prose.noun();
  if (schema.type === "object") return { [prose.noun()]: prose.noun() };
  return schema.type === "boolean" || prose.integer(1, 9000);
}
