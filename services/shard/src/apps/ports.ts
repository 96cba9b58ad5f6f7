import type { ClusterCache } from "@flotilla/cache";
import { type ApplicationPatch, changeApplication, readApplication, refreshPatch } from "@flotilla/control";
import { Kinds, type KubeClient } from "@flotilla/kube";
import { type Application, type Cluster, FIELD_MANAGER, splitAppKey } from "@flotilla/proto";
import type { TreeDetails } from "../core/compare/live.ts";
import { refreshOf } from "../core/memory.ts";
import type { Assignment } from "../ownership/assignment.ts";
import type { Part } from "../parts/part.ts";
import type { ClusterPort, HubPort, Ports, ViewsPort } from "../reconcile/ports.ts";
import type { ClusterRules } from "../resources/index.ts";
import type { Shared } from "./shared.ts";

/**
 * `Ignore` spares the hub the search for unknown fields, whose only result is a warning that a save does not read.
 * The hub still checks the Application against its CRD, and stores the same fields.
 */
const SAVE_OPTIONS = { patchType: "json", fieldManager: FIELD_MANAGER, fieldValidation: "Ignore" } as const;

/** What a controller has opened for its assignment. */
export interface Connections extends Pick<HubPort, "neighbours" | "observeDeleted"> {
  registration(): Cluster;
  readonly schemaChanges: ReadonlyMap<string, number>;
  readonly cache: ClusterCache<TreeDetails>;
  readonly rules: ClusterRules;
  /** It checks the lease before each write. */
  readonly client: KubeClient;
  readonly views: ViewsPort;
  /** Set where the assignment is only a part of its cluster. */
  readonly part: Part | undefined;
}

/** The ports of one assignment, on the real hub, cluster, repo-servers and Redis. */
export function realPorts(shared: Shared, assignment: Assignment, connections: Connections): Ports {
  const { clock, log, policy, applyConcurrency, budget, manifests, renderer, events, metrics } = shared;
  const hubClient = shared.hub.client.with({ guard: () => assignment.guard() });
  const sender = { hubClient, mayWrite: () => assignment.mayWrite() };
  return {
    clock,
    log,
    signal: assignment.signal,
    queue: assignment.queue,
    policy,
    applyConcurrency,
    budget,
    manifests,
    hub: hubPort(shared, hubClient, connections),
    peers: shared.peers,
    cluster: clusterPort(shared, assignment, connections),
    renderer,
    views: connections.views,
    journal: {
      event: (app, event) => events.record(sender, app, event),
      countSync: (app, operation) => metrics.countSync(app, assignment.cluster.server, operation),
    },
  };
}

function hubPort(
  { hub, observe }: Shared,
  client: KubeClient,
  { neighbours, observeDeleted, registration, part }: Connections,
): HubPort {
  const renewing = <App extends Application | undefined>(
    app: Application,
    request: () => Promise<App>,
  ): Promise<App> => part?.tenureOf(app)?.renewedBy(request) ?? request();
  return {
    namespace: hub.namespace,
    settings: () => ({ settings: hub.settings, problem: hub.settingsProblem }),
    project: (name) => hub.project(name),
    shadow: () =>
      hub.writeBlock(registration())
        ? { isArgoAtWork: hub.controllerOf(registration()) === "argocd" }
        : undefined,
    pauses: () => hub.pauses,
    isBesideArgo: () => hub.argoRuns("apps"),
    serverOf(destination) {
      const resolved = hub.clusters.resolve(destination);
      return resolved.kind === "cluster" ? resolved.cluster.server : undefined;
    },
    neighbours,
    save(app, changes, signal) {
      const { metadata } = app;
      const precondition = {
        op: "replace",
        path: "/metadata/resourceVersion",
        value: metadata.resourceVersion,
      };
      const patch = [precondition, ...changes];
      return renewing(app, () =>
        client.patch<Application>(Kinds.application, metadata, patch, { ...SAVE_OPTIONS, signal }),
      );
    },
    find: (app, signal) =>
      renewing(app, () => client.find<Application>(Kinds.application, app.metadata, { signal })),
    async refresh(key, signal) {
      const app = await readApplication(client, splitAppKey(key), signal);
      let isSent = false;
      const decide = (current: Application): ApplicationPatch | undefined => {
        isSent = refreshOf(current) === undefined;
        return isSent ? refreshPatch(current, false) : undefined;
      };
      if (app) await changeApplication(client, app, decide, signal);
      return isSent;
    },
    observe,
    observeDeleted,
  };
}

function clusterPort(
  shared: Shared,
  assignment: Assignment,
  { registration, schemaChanges, cache, rules, client, part }: Connections,
): ClusterPort {
  return {
    registration,
    schemaChanges,
    cache,
    reader: client,
    writer(app, user) {
      const onRequest = shared.metrics.requestCounter(app, registration().server);
      const tenure = part?.tenureOf(app);
      const guard = (): void => {
        assignment.guard();
        tenure?.guard();
      };
      const writer = client.with({ onRequest, guard, impersonate: user ? { user } : undefined });
      return {
        isStillUnclaimed: tenure?.deletionCheck(),
        signal: tenure?.signal,
        // A project's service account may be allowed to delete an object and not to read it.
        find: client.find.bind(client),
        create: writer.create.bind(writer),
        patch: writer.patch.bind(writer),
        delete: writer.delete.bind(writer),
        apply: (request, signal) => rules.apply({ ...request, client: writer }, signal),
      };
    },
    diff: rules.diff,
    health: (object, signal) => shared.rules.health(object, signal),
    mountedSources: shared.rules.mountedSources,
  };
}
