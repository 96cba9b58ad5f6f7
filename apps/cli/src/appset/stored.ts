import { ownerName } from "@flotilla/appset";
import { type OwnedApp, summarize } from "@flotilla/control";
import { isKubeError, Kinds } from "@flotilla/kube";
import type { Application, ApplicationSet } from "@flotilla/proto";
import type { Hub } from "../hub/connect.ts";
import { parseAppName } from "../hub/names.ts";
import { note } from "../output/print.ts";
import { didYouMean } from "../output/suggest.ts";
import { unavailable } from "../program/errors.ts";

export async function getSet(hub: Hub, given: string): Promise<ApplicationSet> {
  const { namespace, name } = parseAppName(given, hub.namespace);
  const set = await hub.kube.find<ApplicationSet>(Kinds.applicationSet, { namespace, name });
  if (set) return set;
  // A user may have the right to get a set and not to list them.
  const hint = await setNames(hub, namespace).then(
    (names) => didYouMean(name, names),
    () => "",
  );
  throw unavailable(`no ApplicationSet "${name}" in namespace "${namespace}"${hint}`);
}

export async function setNames({ kube }: Hub, namespace: string): Promise<string[]> {
  const { items } = await kube.list<ApplicationSet>(Kinds.applicationSet, { namespace, metadataOnly: true });
  return items.map(({ metadata }) => metadata.name);
}

/** Reads the apps of one namespace, or of all, and tells those of each set. It knows of none if they may not be listed. */
export async function readOwned(
  { kube }: Hub,
  namespace: string | undefined,
): Promise<(set: ApplicationSet) => OwnedApp[] | undefined> {
  const bySet = new Map<string, OwnedApp[]>();
  try {
    for await (const { items } of kube.pages<Application>(Kinds.application, { namespace }))
      for (const app of items) {
        const key = `${app.metadata.namespace}/${ownerName(app) ?? ""}`;
        const { name, sync, health } = summarize(app);
        const owned = bySet.get(key) ?? [];
        owned.push({ name, sync, health });
        bySet.set(key, owned);
      }
  } catch (error) {
    if (!isKubeError(error, "Forbidden")) throw error;
    note("You may not list Applications, so their state is as the coordinator last recorded it.");
    return () => undefined;
  }
  return ({ metadata }) => bySet.get(`${metadata.namespace}/${metadata.name}`) ?? [];
}
