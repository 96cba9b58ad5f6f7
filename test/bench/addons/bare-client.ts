import type { KubeObject } from "@flotilla/proto";
import { type Objects, waitFor } from "@flotilla/sandbox";
import type { World } from "../../support/world.ts";
import { bareSync, inParallel } from "../support/index.ts";
import type { AddonsRun } from "./addons-run.ts";

/** The writes that one app has under way. All apps work at once. */
const WIDTH = 10;
const CRD = "CustomResourceDefinition";

function applyEach(
  objects: Objects,
  manifests: readonly KubeObject[],
  apply = (one: KubeObject) => objects.apply(one),
): Promise<void> {
  return inParallel(manifests.length, WIDTH, (index) => apply(manifests[index] as KubeObject));
}

async function applyApp(objects: Objects, manifests: readonly KubeObject[]): Promise<void> {
  const first = manifests.filter(({ kind }) => kind === CRD || kind === "Namespace");
  const groups = first.flatMap(({ kind, spec }) =>
    kind === CRD ? `${(spec as { group: string }).group}/v1` : [],
  );
  const custom = manifests.filter(({ apiVersion }) => groups.includes(apiVersion));
  await applyEach(objects, first);
  await applyEach(
    objects,
    manifests.filter((one) => !first.includes(one) && !custom.includes(one)),
  );
  // A kind is served a moment after its CRD is stored.
  await applyEach(objects, custom, (one) => waitFor(`${one.kind} to be served`, () => objects.apply(one)));
}

/** Renders every app, and returns a function that makes the writes of a cold start and nothing else. */
export async function prepareBareClient(world: World, run: AddonsRun): Promise<() => Promise<void>> {
  const syncs: (() => Promise<void>)[] = [];
  for (const addon of run.addons) {
    const manifests = await run.manifestsOf(addon);
    syncs.push(() => bareSync(world, addon.name, () => applyApp(addon.cluster.objects, manifests)));
  }
  return async () => void (await Promise.all(syncs.map((sync) => sync())));
}
