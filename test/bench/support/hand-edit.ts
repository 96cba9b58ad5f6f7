import type { KubeObject } from "@flotilla/proto";
import type { WorldCluster } from "../../support/world.ts";

/** Patches an object as a person would, and returns the seconds until the product has put it back. */
export async function secondsToRevert<Edited extends KubeObject>(
  { objects, namespace }: WorldCluster,
  kind: string,
  name: string,
  patch: object,
  isReverted: (object: Edited) => boolean,
): Promise<number> {
  const startMs = performance.now();
  const edited = await objects.patch(kind, namespace, name, patch);
  const events = objects.client.watch<Edited>(await objects.typeOf(kind), {
    namespace,
    fieldSelector: `metadata.name=${name}`,
    resourceVersion: edited.metadata.resourceVersion,
    durationMs: 300_000,
  });
  for await (const { type, object } of events)
    if (type === "MODIFIED" && isReverted(object)) return (performance.now() - startMs) / 1000;
  throw new Error(`The hand edit of ${name} was not reverted`);
}
