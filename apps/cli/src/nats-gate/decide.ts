/** What the gate needs to know of a pod of the release that has not ended. */
export type ReleasePod = {
  readonly name: string;
  readonly uid: string | undefined;
  readonly component: string | undefined;
  /** False for a pod of an older chart, in which every client signs in with one shared token. */
  readonly hasNatsUsers: boolean;
  /** For a NATS pod, how many servers its configuration names. */
  readonly servers: number;
  /** For a NATS pod, whether its gate has begun. For any other, whether its containers have. */
  readonly hasStarted: boolean;
  /** Ready, and not being deleted. */
  readonly isServing: boolean;
};

export type GateStep =
  | { readonly kind: "open" }
  | { readonly kind: "wait"; readonly reason: string; readonly pods: readonly ReleasePod[] }
  | { readonly kind: "replace"; readonly reason: string; readonly pods: readonly ReleasePod[] };

/**
 * Says whether the server of the NATS pod `self` may start.
 *
 * A StatefulSet that grows from one server to three starts the two new ones beside the old one. They would elect a
 * leader and hold a second store, and the shards of both stores would write to the same clusters. So every server
 * that was configured for another number of servers must be gone first.
 *
 * A server with users refuses the shared token. The StatefulSet replaces no further server until this one is ready,
 * so waiting here keeps the old servers running for as long as shards and coordinators need them.
 */
export function nextStep(self: ReleasePod, others: readonly ReleasePod[]): GateStep {
  const servers = others.filter(({ component }) => component === "nats");
  const tokenServers = servers.filter(({ hasNatsUsers }) => !hasNatsUsers);
  // While an old server is down, new shards may be unable to become ready, and the wait would never end.
  const awaited = tokenServers.length > 0 && tokenServers.every(isServing) && awaitedClients(others);
  if (awaited) return awaited;

  const misfits = servers.filter((server) => server.servers !== self.servers);
  if (misfits.length === 0) return { kind: "open" };
  const peers = servers.filter((server) => server.servers === self.servers);
  const replacements = 1 + misfits.length + peers.filter(({ hasStarted }) => hasStarted).length;
  if (replacements < self.servers && misfits.some(isServing)) {
    const pods = peers.filter(({ hasStarted }) => !hasStarted);
    return { kind: "wait", reason: "the other new NATS pods to start", pods };
  }
  return { kind: "replace", reason: "NATS pods that were made for another number of servers", pods: misfits };
}

function isServing(pod: ReleasePod): boolean {
  return pod.isServing;
}

function awaitedClients(pods: readonly ReleasePod[]): GateStep | undefined {
  const tokenClients = pods.filter(({ hasNatsUsers }) => !hasNatsUsers);
  const writers = tokenClients.filter(
    ({ component }) => component === "shard" || component === "coordinator",
  );
  if (writers.length > 0)
    return { kind: "wait", reason: "older shards and coordinators to be replaced", pods: writers };
  // A new repo-server has no token, so it cannot become ready before a new NATS server runs.
  const repoServers = pods.filter(({ component }) => component === "repo-server");
  if (repoServers.length === 0 || repoServers.some((pod) => pod.hasNatsUsers && pod.hasStarted))
    return undefined;
  return { kind: "wait", reason: "a new repo-server to start beside the older ones", pods: repoServers };
}
