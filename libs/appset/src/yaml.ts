import type { Value } from "@flotilla/gotemplate";
import { readYamlDocuments } from "@flotilla/yaml";
import { invalid } from "./errors.ts";
import { toKey } from "./params.ts";

/** YAML or JSON as parameters, in which every number is a float. Null for an empty text. */
export function parseParameters(text: string, origin: string): Value {
  const [first, second] = readYamlDocuments(text, origin);
  if (second)
    throw invalid(`${origin}:${second.line}: expected one YAML document; use a list for several rows`);
  return JSON.parse(toKey(first?.value ?? null));
}
