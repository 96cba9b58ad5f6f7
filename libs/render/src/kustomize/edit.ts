import { isRecord, type KustomizeSource } from "@flotilla/proto";
import { RepoError } from "@flotilla/runtime";

export type Kustomization = Record<string, unknown>;
type Entry = Record<string, unknown>;
type Pairs = Readonly<Record<string, string>>;

/** Applies a source's options as `kustomize edit` would, without a process for each. */
export function editKustomization(
  original: Kustomization,
  options: KustomizeSource,
  expand: (text: string) => string,
): Kustomization {
  const edited = { ...original };
  for (const field of ["namePrefix", "nameSuffix", "namespace"] as const)
    if (options[field]) edited[field] = options[field];
  if (options.images?.length) edited.images = setImages(entries(edited.images), options.images.map(expand));
  if (options.replicas?.length)
    edited.replicas = setByName(entries(edited.replicas), options.replicas.map(replica));
  if (hasAny(options.commonLabels))
    Object.assign(edited, addLabels(edited, options, mapValues(options.commonLabels, expand)));
  if (hasAny(options.commonAnnotations)) {
    const added = mapValues(options.commonAnnotations, options.commonAnnotationsEnvsubst ? expand : String);
    edited.commonAnnotations = addPairs(
      edited.commonAnnotations,
      added,
      "Annotations",
      options.forceCommonAnnotations,
    );
  }
  if (options.patches?.length) edited.patches = [...list(edited.patches), ...options.patches];
  if (options.components?.length)
    edited.components = [...new Set([...list(edited.components), ...options.components])];
  return edited;
}

function list(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

function entries(value: unknown): Entry[] {
  return list(value).filter(isRecord);
}

function hasAny(pairs: Pairs | undefined): pairs is Pairs {
  return pairs !== undefined && Object.keys(pairs).length > 0;
}

function mapValues(pairs: Pairs, change: (value: string) => string): Pairs {
  const unquote = (value: string): string => value.replace(/^"(.*)"$/s, "$1");
  return Object.fromEntries(Object.entries(pairs).map(([key, value]) => [key, unquote(change(value))]));
}

function addPairs(existing: unknown, added: Pairs, what: "Labels" | "Annotations", force = false): Entry {
  const present = isRecord(existing) ? existing : {};
  const clash = Object.keys(added).find((key) => Object.hasOwn(present, key));
  if (clash && !force)
    throw new RepoError(
      "invalid",
      `the kustomization already sets ${clash}; set forceCommon${what} to replace it`,
    );
  return { ...present, ...added };
}

function addLabels(kustomization: Kustomization, options: KustomizeSource, added: Pairs): Kustomization {
  const { labelWithoutSelector, labelIncludeTemplates = false, forceCommonLabels } = options;
  if (!labelWithoutSelector) {
    if (labelIncludeTemplates)
      throw new RepoError("invalid", "labelIncludeTemplates needs labelWithoutSelector");
    return { commonLabels: addPairs(kustomization.commonLabels, added, "Labels", forceCommonLabels) };
  }
  const labels = entries(kustomization.labels);
  const same = labels.find(
    (one) => !one.includeSelectors && Boolean(one.includeTemplates) === labelIncludeTemplates,
  );
  const pairs = addPairs(same?.pairs, added, "Labels", forceCommonLabels);
  const entry = { ...same, pairs, includeTemplates: labelIncludeTemplates };
  return { labels: same ? labels.map((one) => (one === same ? entry : one)) : [...labels, entry] };
}

function replica({ name, count }: { name: string; count: string | number }): Entry {
  if (!/^\d+$/.test(String(count)))
    throw new RepoError("invalid", `the replica count of ${name} is not a number`);
  return { name, count: Number(count) };
}

/** The order matters: one image's new name can be the next one's old name. */
function setByName(existing: readonly Entry[], added: readonly Entry[]): Entry[] {
  const byName = new Map([...existing.toReversed(), ...added].map((entry) => [String(entry.name), entry]));
  return [...byName].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, entry]) => entry);
}

/** A `*` keeps that part of the kustomization's own entry. */
function setImages(existing: readonly Entry[], images: readonly string[]): Entry[] {
  const added = images.map(parseImage).map((image) => {
    const old = existing.find(({ name }) => name === image.name);
    return Object.fromEntries(
      Object.entries(image).map(([key, value]) => [key, value === "*" ? old?.[key] : value]),
    );
  });
  return setByName(existing, added);
}

/** `[name=]image[:tag][@digest]`. */
function parseImage(text: string): Entry {
  const [, name, image, newTag, digest] =
    /^(?:([^=]+)=)?([^=@]+?)(?::([\w.*-]*))?(?:@(.+))?$/.exec(text) ?? [];
  if (name !== undefined) return { name, newName: image, newTag, digest };
  if (newTag !== undefined || digest !== undefined) return { name: image, newTag, digest };
  throw new RepoError("invalid", `the image ${text} needs a tag, a digest or the form old=new`);
}
