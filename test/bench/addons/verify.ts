import assert from "node:assert/strict";
import { ArgoAnnotation, isRecord, type KubeObject } from "@flotilla/proto";
import type { Objects } from "@flotilla/sandbox";

/** Throws unless `live` has every field of `wanted`. The API server may add fields, but no list items. */
function assertHolds(live: unknown, wanted: unknown, path: string): void {
  if (typeof wanted !== "object" || wanted === null) {
    assert.equal(live, wanted, `${path} differs from Git`);
    return;
  }
  if (Array.isArray(wanted))
    assert.equal(Array.isArray(live) && live.length, wanted.length, `${path} has another length than in Git`);
  else assert.ok(isRecord(live), `${path} is missing`);
  for (const [key, value] of Object.entries(wanted))
    assertHolds((live as Record<string, unknown>)[key], value, `${path}.${key}`);
}

function keyOf(kind: string, { metadata }: KubeObject): string {
  return `${kind} ${metadata.namespace ?? ""}/${metadata.name}`;
}

function ownerOf({ metadata }: KubeObject): string | undefined {
  return metadata.annotations?.[ArgoAnnotation.trackingId]?.split(":")[0];
}

/** Throws unless the cluster holds each app's objects, tracked as that app's, and no other tracked object of their kinds. */
export async function verifyCluster(
  objects: Objects,
  wantedByApp: ReadonlyMap<string, readonly KubeObject[]>,
): Promise<void> {
  const live = new Map<string, KubeObject>();
  for (const kind of new Set([...wantedByApp.values()].flat().map(({ kind }) => kind)))
    for (const object of await objects.list(kind, "")) live.set(keyOf(kind, object), { ...object, kind });
  for (const [app, manifests] of wantedByApp) {
    for (const manifest of manifests) {
      const { apiVersion: _, ...fields } = manifest;
      const key = keyOf(manifest.kind, manifest);
      const found = live.get(key);
      assert.ok(found, `${key} of ${app} is missing`);
      assertHolds(found, fields, key);
      // Neither product marks a CRD as an app's.
      if (manifest.kind !== "CustomResourceDefinition")
        assert.equal(ownerOf(found), app, `${key} is not tracked`);
      live.delete(key);
    }
  }
  const extra = [...live].filter(([, object]) => ownerOf(object)).map(([key]) => key);
  assert.deepEqual(extra, [], "the cluster holds objects that Git does not");
}
