import { matchesNamespace } from "@flotilla/engine";
import { compactApplication } from "@flotilla/hub";
import { Kinds } from "@flotilla/kube";
import { type Application, type ApplicationSet, shownName, some } from "@flotilla/proto";
import type { Hub } from "./connect.ts";
import { readSettings } from "./settings.ts";

/** Every app that the fleet serves, in whichever namespace, without the bulk of its status. */
export async function servedApps(hub: Hub): Promise<Application[]> {
  const patterns = (await readSettings(hub)).applicationNamespaces;
  const isServed = ({ metadata: { namespace } }: Application): boolean =>
    namespace === hub.namespace || matchesNamespace(patterns, namespace);
  const namespace = patterns.length > 0 ? undefined : hub.namespace;
  const apps: Application[] = [];
  for await (const { items } of hub.kube.pages<Application>(Kinds.application, { namespace }))
    apps.push(...items.filter(isServed).map(compactApplication));
  return apps;
}

/** The ApplicationSets of every namespace that may hold the fleet's apps. */
export async function servedSets(hub: Hub): Promise<ApplicationSet[]> {
  const patterns = (await readSettings(hub)).applicationNamespaces;
  const namespace = patterns.length > 0 ? undefined : hub.namespace;
  const { items } = await hub.kube.list<ApplicationSet>(Kinds.applicationSet, { namespace });
  return items.filter(
    ({ metadata }) => metadata.namespace === hub.namespace || matchesNamespace(patterns, metadata.namespace),
  );
}

/** Names the first few apps or sets, as the user would type them. */
export function namesOf(hub: Hub, objects: readonly (Application | ApplicationSet)[]): string {
  return some(
    objects.map(({ metadata }) => shownName(metadata, hub.namespace)),
    5,
  );
}
