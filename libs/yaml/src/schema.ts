import yaml from "js-yaml";
import { readBoolean, readNumber } from "./scalars.ts";

const TAG = "tag:yaml.org,2002:";

/** Starts the stand-in for a `<<`. YAML text cannot hold a zero character unescaped. */
export const MERGE_MARK = "\0<<";

let mergesSeen = 0;

function scalar(name: string, options: Omit<yaml.TypeConstructorOptions, "kind">): yaml.Type {
  return new yaml.Type(TAG + name, { kind: "scalar", ...options });
}

function anyOtherTag(kind: "scalar" | "sequence" | "mapping"): yaml.Type {
  return new yaml.Type("", { kind, multi: true, construct: (data: unknown) => data ?? "" });
}

function numberType(name: string): yaml.Type {
  return scalar(name, {
    resolve: (text: string | null) => text !== null && readNumber(text) !== undefined,
    construct: readNumber,
    predicate: (value: unknown) => typeof value === "number",
    represent: (value: unknown) => String(value),
  });
}

/** The schema holds no reference to js-yaml's own merge: there an earlier key wins over a later `<<`. */
function buildSchema(): yaml.Schema {
  return yaml.FAILSAFE_SCHEMA.extend({
    implicit: [
      scalar("null", {
        resolve: (text: string | null) => text === null || /^(?:~|null|Null|NULL|)$/.test(text),
        construct: () => null,
        predicate: (value: unknown) => value === null,
        represent: () => "null",
      }),
      scalar("bool", {
        resolve: (text: string | null) => text !== null && readBoolean(text) !== undefined,
        construct: readBoolean,
        predicate: (value: unknown) => typeof value === "boolean",
        represent: (value: unknown) => String(value),
      }),
      numberType("int"),
      scalar("ordered-merge", {
        resolve: (text: string | null) => text === "<<",
        construct: () => `${MERGE_MARK}${mergesSeen++}`,
      }),
    ],
    explicit: [
      numberType("float"),
      scalar("binary", { construct: (text: string | null) => Buffer.from(text ?? "", "base64").toString() }),
      anyOtherTag("scalar"),
      anyOtherTag("sequence"),
      anyOtherTag("mapping"),
    ],
  });
}

let schema: yaml.Schema | undefined;

export function kubernetesSchema(): yaml.Schema {
  schema ??= buildSchema();
  return schema;
}
