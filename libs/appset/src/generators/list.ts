import { isDict } from "@flotilla/gotemplate";
import { invalid } from "../errors.ts";
import { flatten, type Params } from "../params.ts";
import { parseParameters } from "../yaml.ts";
import type { Context, GeneratorSpec, Row } from "./context.ts";

function requireMap(element: unknown, where: string): Params {
  if (!isDict(element)) throw invalid(`${where} is not a map`);
  return element;
}

/** The default mode takes strings, and a map of strings under `values`. */
function flatElement(element: Params, where: string): Params {
  const { values = {}, ...fields } = element;
  const entries = [...Object.entries(fields), ...Object.entries(requireMap(values, `${where}.values`))];
  const odd = entries.find(([, value]) => typeof value !== "string");
  if (odd) throw invalid(`${where}: "${odd[0]}" is not a string; quote it, or set goTemplate: true`);
  return flatten(element);
}

export function listRows(
  { elements = [], elementsYaml = "" }: GeneratorSpec<"list">,
  context: Context,
): Row[] {
  const fromYaml = parseParameters(elementsYaml, "elementsYaml") ?? [];
  if (!Array.isArray(fromYaml)) throw invalid("elementsYaml is not a list");
  const inline = elements.map((element, index) => {
    const params = requireMap(element, `elements[${index}]`);
    return context.renderer.isGo ? params : flatElement(params, `elements[${index}]`);
  });
  const parsed = fromYaml.map((element, index) => requireMap(element, `elementsYaml[${index}]`));
  return [...inline, ...parsed].map((params) => ({ params }));
}
