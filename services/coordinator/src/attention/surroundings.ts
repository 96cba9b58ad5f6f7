import { isDeepStrictEqual } from "node:util";
import { placeBlocker, placeIn, type Surroundings } from "@flotilla/control";
import {
  type Application,
  type Cluster,
  type ClusterView,
  ownerSetName,
  qualifiedName,
} from "@flotilla/proto";
import { type Cancel, childScope, onAbort } from "@flotilla/runtime";
import type { CoordinatorContext } from "../context.ts";
import type { Fleet } from "../fleet/handle.ts";

type Watched = Pick<CoordinatorContext, "hub" | "apps" | "sets" | "signal">;

export function clusterOf({ hub }: Pick<Watched, "hub">, app: Application): Cluster | undefined {
  const destination = hub.clusters.resolve(app.spec.destination);
  return destination.kind === "cluster" ? destination.cluster : undefined;
}

/** All that bears on an app, from memory. */
export function surroundingsOf(context: Watched, fleet: Pick<Fleet, "view">, app: Application): Surroundings {
  const cluster = clusterOf(context, app);
  const set = ownerSetName(app);
  return {
    cluster,
    pauses: context.hub.pauses,
    set: set === undefined ? undefined : context.sets?.get(`${app.metadata.namespace}/${set}`),
    place: placeIn(fleet.view(), cluster?.server, app),
  };
}

/** Calls `listener` with the key of each app whose blockers may have changed though its Application has not. */
export function onSurroundingsChange(
  context: Watched,
  fleet: Pick<Fleet, "view" | "subscribe">,
  listener: (key: string) => void,
): Cancel {
  const { hub, apps, sets } = context;
  const { signal, abort } = childScope(context.signal);
  const announce = (isConcerned: (app: Application) => boolean): void => {
    for (const [key, app] of apps.items) if (isConcerned(app)) listener(key);
  };
  onAbort(
    signal,
    hub.onChange((change) => (change === "clusters" || change === "pauses") && announce(() => true)),
  );
  const stopSets = sets?.onChange(({ previous, current }) => {
    const set = current ?? previous;
    const read = (one: typeof set): unknown => [one?.status?.conditions, one?.status?.applicationStatus];
    if (!set || isDeepStrictEqual(read(previous), read(current))) return;
    announce(
      (app) =>
        app.status?.sync?.status !== "Synced" &&
        `${app.metadata.namespace}/${ownerSetName(app)}` === qualifiedName(set),
    );
  });
  if (stopSets) onAbort(signal, stopSets);
  let troubles = troublesOf(fleet);
  fleet.subscribe(() => {
    const before = troubles;
    troubles = troublesOf(fleet);
    if (isDeepStrictEqual(before, troubles)) return;
    announce((app) => {
      const server = clusterOf(context, app)?.server ?? "";
      return !before.has(server) || before.get(server) !== troubles.get(server);
    });
  }, signal);
  return () => abort();
}

/** By server, what keeps the fleet from serving each cluster or its parts. */
function troublesOf(fleet: Pick<Fleet, "view">): Map<string, string | undefined> {
  const view = fleet.view();
  const troubleOf = (cluster: ClusterView): string | undefined => {
    const owner = view.shards.find(({ id }) => id === cluster.shard);
    return placeBlocker({ cluster, owner, problem: view.problem })?.message;
  };
  return new Map(
    view.clusters.map(({ parts, ...cluster }) => [
      cluster.server,
      parts?.map((part) => troubleOf({ ...cluster, ...part })).join() ?? troubleOf(cluster),
    ]),
  );
}
