import yaml from "js-yaml";
import { kubernetesSchema } from "./schema.ts";

/**
 * Writes a JSON value as YAML that Kubernetes reads back unchanged, laid out as kubectl does:
 * lists are not indented and long lines are not folded. Undefined fields are left out.
 */
export function dumpYaml(value: unknown, options: { readonly sortKeys?: boolean } = {}): string {
  return yaml.dump(value, {
    schema: kubernetesSchema(),
    sortKeys: options.sortKeys ?? false,
    quotingType: '"',
    noArrayIndent: true,
    noRefs: true,
    lineWidth: -1,
    skipInvalid: true,
  });
}
