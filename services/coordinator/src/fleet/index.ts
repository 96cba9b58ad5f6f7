import { hostname } from "node:os";
import {
  Coordinator,
  describeFleet,
  leaseFlags,
  natsStore,
  placementFlags,
  randomId,
} from "@flotilla/ownership";
import { clusterViewFor, type ExplainRequest, type FleetView, partNameOf } from "@flotilla/proto";
import {
  backgroundEnded,
  every,
  type FlagValues,
  flag,
  inBackground,
  Listeners,
  onAbort,
  untilAborted,
} from "@flotilla/runtime";
import type { CoordinatorContext } from "../context.ts";
import { raiseGeneration } from "./generation.ts";
import type { Fleet } from "./handle.ts";
import { registerFleetMetrics } from "./metrics.ts";
import { askOwner, askPlan, askSetsShadow, askShadows, sendCommand, serveCommands } from "./requests.ts";
import { ShardTrends } from "./trends.ts";
import { UnservedApps } from "./unserved.ts";
import { WantedClusters } from "./wanted.ts";

export type { Fleet };

export const fleetFlags = {
  id: flag.string(
    "This coordinator's name in logs and in the fleet view. By default, host and process id. One that is given is also sent in its User-Agent.",
    "",
    {
      placeholder: "NAME",
    },
  ),
  ...leaseFlags,
  ...placementFlags,
  unownedAfterMs: flag.duration(
    "An app whose cluster has had no owner for this long shows Unknown. 0 is never.",
    "2m",
  ),
};

/** One scrape or page asks for the view many times. */
const VIEW_REUSE_MS = 100;

/** `stopped` resolves after `context.signal` has aborted and leadership has been passed on. */
export function startFleet(
  flags: FlagValues<typeof fleetFlags>,
  context: CoordinatorContext,
): Fleet & { readonly stopped: Promise<void> } {
  const { bus, clock, log, signal } = context;
  const coordinator = createCoordinator(flags, context);
  const trends = new ShardTrends();
  const unserved = new UnservedApps(context, flags.unownedAfterMs);
  const updates = new Listeners();
  let latest: { readonly view: FleetView; readonly atMs: number } | undefined;
  const view = (): FleetView => {
    if (!latest || clock.nowMs() - latest.atMs > VIEW_REUSE_MS) {
      const pauses = context.hub.pauses.length > 0 ? [...context.hub.pauses] : undefined;
      latest = {
        view: { ...describeFleet(coordinator.snapshot(), flags, trends), pauses },
        atMs: clock.nowMs(),
      };
    }
    return latest.view;
  };
  const withPart = <Request extends ExplainRequest>(request: Request): Request => {
    const app = context.apps.get(`${request.namespace}/${request.name}`);
    const cluster = view().clusters.find(({ server }) => server === request.server);
    return { ...request, part: app && cluster && clusterViewFor(cluster, app).parts?.[0]?.id };
  };
  const onLeadership: Fleet["onLeadership"] = (lead) => {
    coordinator.election.terms.add(lead);
    if (coordinator.election.term) lead(coordinator.election.term);
  };

  coordinator.changes.add(() => {
    latest = undefined;
    updates.emit();
  });
  every(clock, trends.stepMs, signal, () => {
    trends.sample(view().shards);
    unserved.observe(view());
    updates.emit();
  });
  const countMove = registerFleetMetrics(context.metrics, {
    view,
    leading: () => Boolean(coordinator.election.term),
  });
  coordinator.moves.add((move) => {
    const { cluster, from, to, reason, detail } = move;
    log.info({ cluster, part: partNameOf(move.server), from, to, reason, detail }, "cluster moved");
    countMove(move);
  });
  onLeadership((term) => {
    serveCommands(bus, coordinator, term);
    unserved.lead(term);
    // A term is no scope of the service's signal, so its tasks are awaited here.
    inBackground("a term as leader", signal, () =>
      untilAborted(term).then(() => backgroundEnded(term, context)),
    );
  });

  return {
    view,
    onLeadership,
    subscribe: (listener, until) => void onAbort(until, updates.add(listener)),
    drain: (shardId, within) => sendCommand(bus, { kind: "drain", shardId }, within),
    undrain: (shardId, within) => sendCommand(bus, { kind: "undrain", shardId }, within),
    retryCluster: (cluster, within) => sendCommand(bus, { kind: "retry", cluster }, within),
    explain: (app, within) => askOwner(bus, coordinator, withPart(app), within),
    planApp: (request, within) => askPlan(bus, coordinator, withPart(request), within),
    shadow: (request, within) => askShadows(bus, coordinator, request, within),
    setsShadow: (within) => askSetsShadow(bus, within),
    stopped: coordinator.run(signal),
  };
}

function createCoordinator(flags: FlagValues<typeof fleetFlags>, context: CoordinatorContext): Coordinator {
  const { bus, hub, apps, clock, log, signal } = context;
  const wanted = new WantedClusters(hub, apps, signal);
  const coordinator = new Coordinator({
    name: flags.id || `${hostname()}/${process.pid}`,
    store: natsStore(bus),
    clock,
    log,
    policy: flags,
    randomId,
    clusters: () => wanted.current(),
    raiseGeneration: () => raiseGeneration(hub.client, hub.namespace, signal),
  });
  wanted.changes.add(() => coordinator.poke());
  return coordinator;
}
