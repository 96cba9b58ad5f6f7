import { DEFAULT_SETTINGS } from "@flotilla/proto";
import { expect, test } from "vitest";
import { parseSettings } from "./parse.ts";

const parse = (data) => parseSettings((name) => (name === "argocd-cm" ? data : undefined));

test("with no ConfigMap, every default holds", () => {
  expect(parse(undefined)).toEqual({ settings: DEFAULT_SETTINGS, problems: [] });
});

test("split customization keys win over the legacy map, type by type", () => {
  const { settings } = parse({
    "resource.customizations":
      "x.io/Widget:\n  health.lua: old\n  ignoreDifferences: |\n    jsonPointers: [/a]\n",
    "resource.customizations.health.x.io_Widget": "new",
    "resource.customizations.useOpenLibs.all": "true",
    "resource.customizations.actions.Pod": "not: [ours",
  });
  expect(settings.resourceOverrides).toMatchObject({
    "x.io/Widget": { healthLua: "new", ignoreDifferences: { jsonPointers: ["/a"] } },
    "*/*": { useOpenLibs: true },
  });
});

test("a bare `off` for the status field means none", () => {
  const { settings } = parse({ "resource.compareoptions": "ignoreResourceStatusField: off" });
  expect(settings.compareOptions.ignoreResourceStatusField).toBe("none");
});

test.each([
  ["resource.exclusions", "kinds: [Pod]", "must be a list"],
  ["resource.exclusions", "- kinds: Pod", "kinds must be a list"],
  ["application.sync.impersonation.enabled", "ture", '"ture" is not one of'],
  ["application.resourceTrackingMethod", "labels", '"labels" is not one of'],
  ["resource.customizations.ignoreDifferences.Pod", "jsonPointers: [", "line"],
])("%s: %j is a problem that names the key", (key, value, cause) => {
  expect(parse({ [key]: value }).problems).toEqual([
    expect.stringMatching(new RegExp(`^${key}: .*${cause}`)),
  ]);
});
