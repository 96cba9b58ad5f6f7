import type { IgnoredFields, ResourceOverride } from "@flotilla/proto";
import { parseYaml } from "@flotilla/yaml";
import { asBoolean, asList, asMap, asText, asTexts, type SettingsReader } from "./reader.ts";

const PREFIX = "resource.customizations";

/** By the name that a split key gives the type. Actions are left to argocd-server, which runs them. */
const TYPES: Readonly<Record<string, (value: unknown) => ResourceOverride>> = {
  health: (value) => ({ healthLua: asText(value, "a health script") }),
  useOpenLibs: (value) => ({ useOpenLibs: asBoolean(value) }),
  ignoreDifferences: (value) => ({ ignoreDifferences: ignoredFields(value) }),
  ignoreResourceUpdates: (value) => ({ ignoreResourceUpdates: ignoredFields(value) }),
  knownTypeFields: (value) => ({
    knownTypeFields: asList(embedded(value), "knownTypeFields").map((item) => {
      const { field, type } = asMap(item, "each entry");
      return { field: asText(field, "field"), type: asText(type, "type") };
    }),
  }),
};
const LEGACY_NAMES: Readonly<Record<string, string>> = {
  "health.lua": "health",
  "health.lua.useOpenLibs": "useOpenLibs",
};

/** The legacy map first, so that split keys win type by type. */
export function readOverrides(reader: SettingsReader): Record<string, ResourceOverride> {
  const overrides = new Map<string, ResourceOverride>();
  const add = (target: string, type: string, value: unknown): void => {
    const convert = Object.hasOwn(TYPES, type) ? TYPES[type] : undefined;
    if (convert) overrides.set(target, { ...overrides.get(target), ...convert(value) });
  };
  reader.yaml(PREFIX, (legacy) => {
    for (const [target, types] of Object.entries(asMap(legacy, "the value"))) {
      for (const [name, value] of Object.entries(asMap(types, target)))
        add(target, LEGACY_NAMES[name] ?? name, value);
    }
  });
  for (const key of Object.keys(reader.data)) {
    const [, type, target] = /^resource\.customizations\.([^.]+)\.(.+)$/.exec(key) ?? [];
    if (!type || !target) continue;
    reader.read(key, (text) => add(target === "all" ? "*/*" : target.replace("_", "/"), type, text));
  }
  return Object.fromEntries(overrides);
}

function embedded(value: unknown): unknown {
  return typeof value === "string" ? parseYaml(value, "line") : value;
}

function ignoredFields(value: unknown): IgnoredFields {
  const fields = asMap(embedded(value), "the value");
  return {
    jsonPointers: asTexts(fields.jsonPointers, "jsonPointers"),
    jqPathExpressions: asTexts(fields.jqPathExpressions, "jqPathExpressions"),
    managedFieldsManagers: asTexts(fields.managedFieldsManagers, "managedFieldsManagers"),
  };
}
