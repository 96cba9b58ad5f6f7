import {
  clusterConnection,
  EMPTY_LIST,
  isKubeError,
  Kinds,
  type KubeClient,
  type ResourceType,
} from "@flotilla/kube";
import type { Cluster } from "@flotilla/proto";
import { type Clock, childScope, inBackground, type Logger, type Scope, sleep } from "@flotilla/runtime";
import type { LastAnswers } from "./last-answers.ts";

export type ReachHost = {
  readonly clock: Clock;
  readonly log: Logger;
  readonly signal: AbortSignal;
  readonly hubClient: KubeClient;
  readonly lists: Pick<LastAnswers, "ageMs">;
  newClient(connection: KubeClient["connection"]): KubeClient;
  cluster(server: string): Cluster | undefined;
};

export const PROBE_TIMEOUT_MS = 5_000;
const HUB_INTERVAL_MS = 3_000;
/** A shard with many clusters probes each less often, or the probes would outnumber the requests that deploy. */
const CLUSTER_INTERVAL = { shortestMs: 8_000, msPerCluster: 200, longestMs: 20_000 };
export const FAILING_INTERVAL_MS = 1_000;

/** It must be a list: a server that hangs on those can still answer discovery and `/version`, and would pass for healthy. */
async function probe(
  client: KubeClient,
  type: ResourceType,
  namespace: string,
  signal: AbortSignal,
): Promise<void> {
  const options = { ...EMPTY_LIST, namespace, signal, retries: 0, timeoutMs: PROBE_TIMEOUT_MS };
  await client.listPage(type, options).catch((error: unknown) => {
    if (!isKubeError(error, "Forbidden", "NotFound")) throw error;
  });
}

export type HubReachHost = Pick<ReachHost, "clock" | "log" | "signal" | "hubClient"> & {
  /** How long ago the hub last took one of this shard's patches of an Application. */
  savedAgoMs(): number;
  /** How long ago the watch of Applications last heard from the hub. */
  appWatchAgeMs(): number;
};

/**
 * Sends the hub a small list every few seconds, since a broken watch looks like one with no events. A shard that both saves
 * and gets events has the hub too. Under overload the probe can keep missing its deadline, and a move would only add to the load.
 */
export class HubReach {
  readonly #host: HubReachHost;
  #answeredAtMs: number;

  constructor(host: HubReachHost, namespace: string) {
    this.#host = host;
    this.#answeredAtMs = host.clock.nowMs();
    inBackground("the probe of the hub", host.signal, () => this.#keepProbing(namespace));
  }

  get ageMs(): number {
    const host = this.#host;
    const workedAgoMs = Math.max(host.savedAgoMs(), host.appWatchAgeMs());
    return Math.round(Math.min(host.clock.nowMs() - this.#answeredAtMs, workedAgoMs));
  }

  async #keepProbing(namespace: string): Promise<void> {
    const { clock, log, signal, hubClient } = this.#host;
    while (!signal.aborted) {
      try {
        await sleep(clock, this.ageMs < HUB_INTERVAL_MS ? HUB_INTERVAL_MS : FAILING_INTERVAL_MS, signal);
        await probe(hubClient, Kinds.application, namespace, signal);
        this.#answeredAtMs = clock.nowMs();
      } catch (err) {
        log.debug({ err }, "the hub did not answer a probe");
      }
    }
  }
}

/**
 * Probes clusters. An owner and the peer that it is compared with run this same probe. While a cluster is
 * known to answer, any other list that it answers stands in for one.
 */
export class ClusterReach {
  readonly #host: ReachHost;
  readonly #probing = new Map<string, Scope>();
  readonly #results = new Map<string, boolean>();

  constructor(host: ReachHost) {
    this.#host = host;
  }

  /** By server. A cluster that has not been tried yet is left out. */
  results(): Record<string, boolean> {
    return Object.fromEntries(this.#results);
  }

  /** Probes these clusters from now on, and no others. */
  watch(servers: ReadonlySet<string>): void {
    for (const [server, scope] of this.#probing) {
      if (servers.has(server)) continue;
      scope.abort();
      this.#probing.delete(server);
      this.#results.delete(server);
    }
    for (const server of servers) {
      if (this.#probing.has(server)) continue;
      const scope = childScope(this.#host.signal);
      this.#probing.set(server, scope);
      inBackground(`the probe of ${server}`, scope.signal, () => this.#keepProbing(server, scope.signal));
    }
  }

  get #intervalMs(): number {
    const { shortestMs, msPerCluster, longestMs } = CLUSTER_INTERVAL;
    return Math.min(Math.max(this.#probing.size * msPerCluster, shortestMs), longestMs);
  }

  async #keepProbing(server: string, signal: AbortSignal): Promise<void> {
    const { clock, log, hubClient, lists } = this.#host;
    let client: KubeClient | undefined;
    let connectedTo: Cluster | undefined;
    // The first wait keeps the probe out of the way of a cluster's first lists.
    for (let waitMs = FAILING_INTERVAL_MS; !signal.aborted; ) {
      try {
        await sleep(clock, waitMs, signal);
        const cluster = this.#host.cluster(server);
        if (!cluster) continue;
        if (client && cluster === connectedTo && this.#results.get(server)) {
          waitMs = Math.ceil(this.#intervalMs - lists.ageMs(client.connection));
          if (waitMs > 0) continue;
        }
        if (!client || cluster !== connectedTo) {
          client?.close();
          client = this.#host.newClient(clusterConnection(cluster, hubClient.connection));
          connectedTo = cluster;
        }
        // A plugin may have to wait for its turn, which says nothing about the cluster.
        await client.authenticate(signal);
        await probe(client, Kinds.configMap, cluster.namespaces[0] ?? "default", signal);
        signal.throwIfAborted();
        if (this.#results.get(server) === false) log.info({ server }, "the cluster answers again");
        this.#results.set(server, true);
        waitMs = this.#intervalMs;
      } catch (err) {
        if (signal.aborted) break;
        if (this.#results.get(server) !== false)
          log.warn({ err, server }, "the cluster did not answer a probe");
        this.#results.set(server, false);
        waitMs = FAILING_INTERVAL_MS;
      }
    }
    client?.close();
  }
}
