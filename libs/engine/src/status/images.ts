import { isRecord, type KubeObject } from "@flotilla/proto";

/** Where the built-in workloads, and the custom ones modelled on them, keep their pod spec. */
const POD_SPEC_PATHS = [
  ["spec"],
  ["spec", "template", "spec"],
  ["spec", "jobTemplate", "spec", "template", "spec"],
];

export function containerImages(object: KubeObject): string[] {
  for (const path of POD_SPEC_PATHS) {
    const spec = path.reduce<unknown>((value, key) => (isRecord(value) ? value[key] : undefined), object);
    if (!isRecord(spec) || !Array.isArray(spec.containers)) continue;
    return spec.containers.flatMap((container) =>
      typeof container?.image === "string" ? [container.image] : [],
    );
  }
  return [];
}
