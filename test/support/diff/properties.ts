import { isDeepStrictEqual } from "node:util";
import { foldStringData } from "@flotilla/engine";
import { isRecord, type KubeObject } from "@flotilla/proto";
import {
  type Mutation,
  mutate,
  mutation,
  otherThan,
  placesIn,
  substanceOf,
  valueAt,
  zeroLike,
} from "./mutations.ts";
import { unlessRefused, type Workbench } from "./workbench.ts";

// Each property returns what went wrong, or "held", or "refused" where the server would not take the change.

export function handEditsOf(manifest: KubeObject): Mutation[] {
  return placesIn(foldStringData(manifest)).flatMap(({ path, value }) => {
    const other = otherThan(value);
    return [mutation(path, undefined), ...(other === undefined ? [] : [mutation(path, other)])];
  });
}

export function commitsOf(manifest: KubeObject): Mutation[] {
  return placesIn(manifest).flatMap(({ path, value }) => {
    const cleared = typeof path.at(-1) === "string" ? [null, zeroLike(value)] : [];
    const values = [...cleared, otherThan(value)].filter(
      (next) => next !== undefined && !isDeepStrictEqual(next, value),
    );
    return [undefined, ...values].map((next) => mutation(path, next));
  });
}

/** Whether all of `part` is in `whole`, list items in order. Others may have added to it. */
function contains(whole: unknown, part: unknown): boolean {
  if (isRecord(part))
    return isRecord(whole) && Object.keys(part).every((key) => contains(whole[key], part[key]));
  if (!Array.isArray(part) || !Array.isArray(whole)) return whole === part;
  return (
    whole.reduce((found, item) => found + Number(found < part.length && contains(item, part[found])), 0) ===
    part.length
  );
}

/** A hand edit to a field that Git sets is reported, and one apply undoes it. */
export async function healsHandEdit(bench: Workbench, manifest: KubeObject, edit: Mutation): Promise<string> {
  const before = await restore(bench, manifest);
  const edited = await bench.edit(manifest, (live) => mutate(live, edit));
  if (!edited) return "refused";
  const changed = !isDeepStrictEqual(substanceOf(edited), substanceOf(before));
  if ((await bench.diff(manifest, edited)).modified !== changed) return changed ? "missed" : "false drift";
  const healed = (await unlessRefused(bench.apply(manifest)))?.object;
  if (!healed) return "the repair was refused";
  if ((await bench.diff(manifest, healed)).modified) return "still OutOfSync";
  const gone = valueAt(before, edit.path) === undefined && valueAt(healed, edit.path) !== undefined;
  return contains(substanceOf(healed), substanceOf(before)) && !gone ? "held" : "not undone";
}

/** After a commit, Synced means that the object is what creating the new manifest would give. */
export async function followsCommit(
  bench: Workbench,
  manifest: KubeObject,
  commit: Mutation,
): Promise<string> {
  const before = await restore(bench, manifest);
  const next = mutate(manifest, commit);
  const fresh = await bench.freshly(next);
  if (!fresh) return "refused";
  const { modified } = await bench.diff(next, before);
  const same = (object: KubeObject): boolean => isDeepStrictEqual(substanceOf(object), substanceOf(fresh));
  if (!modified) return same(before) ? "held" : "missed";
  const after = (await unlessRefused(bench.apply(next)))?.object;
  if (!after) return same(before) ? "false drift" : "refused";
  if ((await bench.diff(next, after)).modified) return "still OutOfSync";
  // A create stores a null map entry as a zero, where an update removes it, as kubectl's does.
  const nullEntry = commit.value === null && ["", "0"].includes(valueAt(fresh, commit.path) as string);
  return same(after) || nullEntry ? "held" : "differs from a fresh object";
}

/** The server's own reading of a manifest is Synced with it. */
export async function acceptsFresh(
  bench: Workbench,
  manifest: KubeObject,
  commit: Mutation,
): Promise<string> {
  const next = mutate(manifest, commit);
  const fresh = await bench.freshly(next);
  if (!fresh) return "refused";
  return (await bench.diff(next, fresh)).modified ? "false drift" : "held";
}

const pristine = new WeakMap<Workbench, Map<KubeObject, string>>();

function fingerprint(object: KubeObject): string {
  const managers = object.metadata.managedFields?.filter((entry) => entry.manager === "kubectl-edit").length;
  return JSON.stringify([substanceOf(object), object.metadata.annotations, managers]);
}

/** The object as it stands after a first apply, whatever the last trial left. */
async function restore(bench: Workbench, manifest: KubeObject): Promise<KubeObject> {
  const known = pristine.get(bench) ?? new Map<KubeObject, string>();
  pristine.set(bench, known);
  const live = await bench.find(manifest);
  if (live && fingerprint(live) === known.get(manifest)) return live;
  if (live) await bench.remove(manifest);
  const { object } = await bench.apply(manifest);
  known.set(manifest, fingerprint(object));
  return object;
}

export type Property = typeof healsHandEdit;
export type Trial = { readonly manifest: KubeObject; readonly change: Mutation };

export function trialsOf(
  manifests: readonly KubeObject[],
  changesOf: (manifest: KubeObject) => Mutation[],
): Trial[] {
  return manifests.flatMap((manifest) => changesOf(manifest).map((change) => ({ manifest, change })));
}

export async function runTrials(
  bench: Workbench,
  property: Property,
  trials: readonly Trial[],
): Promise<{ held: number; failures: string[] }> {
  const result = { held: 0, failures: [] as string[] };
  for (const { manifest, change } of trials) {
    const outcome = await property(bench, manifest, change).catch((error) => `${error}`);
    if (outcome === "held") result.held++;
    else if (outcome !== "refused")
      result.failures.push(`${manifest.kind} ${manifest.metadata.name}: ${change.title}: ${outcome}`);
  }
  return result;
}
