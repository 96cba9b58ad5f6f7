import type { Application, KubeObject } from "@flotilla/proto";
import { CRD, containersOf, idOf, storedId } from "../model/kinds.ts";
import type { ObjectId } from "../scenario.ts";
import { holdOn } from "./holds.ts";
import { isHookObject, type Ledger, ownerOf } from "./ledger.ts";

/**
 * An object of the app that it should have deleted and has not. It may keep what is marked, what an app wants
 * or has on record, and the Namespace or CRD of any such object.
 */
export function leftover(
  ledger: Ledger,
  app: Application,
  purpose: "prune" | "cascade",
): ObjectId | undefined {
  const { cluster, git, hub } = ledger.world;
  const { name } = app.metadata;
  const isOwn = (object: KubeObject): boolean =>
    ownerOf(object) === name && !isHookObject(object) && !object.metadata.deletionTimestamp;
  const own = [...cluster.store.objects].filter(([, object]) => isOwn(object));
  // A cascade goes by the other apps as its shard last heard of them. A prune is tried again as they change.
  const sinceMs = purpose === "cascade" ? ledger.horizon("hub") : ledger.world.nowMs;
  const others = ledger.world.setup.apps.flatMap((other) =>
    other.name === name ? [] : hub.statesSince(other.name, sinceMs),
  );
  // So too with its own objects: a marked one that went a moment ago still keeps its Namespace.
  const recent = purpose === "cascade" ? cluster.store.replacedSince(ledger.horizon("cluster")) : [];
  const kept = [
    ...[...own, ...recent.filter(([, object]) => isOwn(object))].flatMap(([id, object]) =>
      holdOn(object, app, purpose, true) ? [id] : [],
    ),
    ...(purpose === "prune" ? git.items(name).map(({ id }) => id) : [CRD]),
    ...others.flatMap((other) => other?.status?.resources?.map((one) => idOf(one.kind ?? "", one)) ?? []),
  ].map(storedId);
  const spared = new Set([...kept, ...kept.flatMap(containersOf)]);
  const isDue = (object: KubeObject): boolean => isOwn(object) && !holdOn(object, app, purpose, true);
  return own.find(([id]) => !spared.has(id) && ledger.isKnown(id, isDue))?.[0];
}
