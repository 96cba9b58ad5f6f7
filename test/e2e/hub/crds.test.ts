import { readFileSync } from "node:fs";
import { customResourceDefinitions } from "@flotilla/proto";
import { parseYaml } from "@flotilla/yaml";
import { expect, test } from "vitest";
import { sharedData } from "../../support/index.ts";

const schemaOf = (crd) => crd.spec.versions[0].schema.openAPIV3Schema;

/** Each way in which `ours` would refuse, or drop a field of, an object that `theirs` keeps. */
function losses(ours, theirs, path) {
  if (!ours) return [`${path} is dropped`];
  const isFree = ours["x-kubernetes-preserve-unknown-fields"];
  if (isFree && !ours.type) return [];
  const differing = ["type", "x-kubernetes-int-or-string"].filter((key) => ours[key] !== theirs[key]);
  if (ours.format && ours.type === "string" && ours.format !== theirs.format) differing.push("format");
  if (theirs["x-kubernetes-preserve-unknown-fields"] && !isFree) differing.push("unknown fields");
  if (differing.length > 0) return [`${path} differs in ${differing}`];
  if (isFree) return [];
  return [
    ...(ours.required ?? [])
      .filter((name) => !theirs.required?.includes(name))
      .map((name) => `${path}.${name} is required`),
    ...Object.entries(theirs.properties ?? {}).flatMap(([name, field]) =>
      losses(ours.properties?.[name], field, `${path}.${name}`),
    ),
    ...["items", "additionalProperties"].flatMap((key) =>
      theirs[key] ? losses(ours[key], theirs[key], `${path}[]`) : [],
    ),
  ];
}

test.for(customResourceDefinitions())(
  "$spec.names.kind keeps every field that Argo CD's CRD does",
  (ours, { skip }) => {
    const folder = sharedData("argo-crds");
    skip(!folder, "Argo CD's CRDs are not beside this checkout");
    const theirs = parseYaml(readFileSync(`${folder}/${ours.spec.names.singular}-crd.yaml`, "utf8"));
    expect(losses(schemaOf(ours), schemaOf(theirs), "")).toEqual([]);
    expect(ours.spec.names).toEqual(theirs.spec.names);
    expect(ours.spec.versions[0].subresources?.status).toEqual(theirs.spec.versions[0].subresources?.status);
  },
);
