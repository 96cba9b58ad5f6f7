import assert from "node:assert/strict";
import type { ApiRequest, Daemon, FaultProxy, TcpProxy } from "@flotilla/sandbox";
import type { World } from "../support/world.ts";

type Mend = () => unknown;

export const DROP_DELETIONS = "drop deletion events";

export interface Fault {
  readonly target: string;
  readonly name: string;
  /** It can hold back a write that has passed its lease check, and let it go when mended. */
  readonly delaysWrites?: boolean;
  strike(): Mend | Promise<Mend>;
}

/** Ends the process in some way, and starts it again when mended. */
function ending(daemon: Daemon, name: string, end: () => Promise<void>): Fault {
  const strike = async (): Promise<Mend> => {
    assert(daemon.running, `${daemon.name} ended by itself (${daemon.exitStatus})`);
    await end();
    return () => daemon.start();
  };
  return { target: daemon.name, name, strike };
}

export function crashes(daemon: Daemon): Fault[] {
  return [ending(daemon, "kill -9", () => daemon.kill()), ending(daemon, "SIGTERM", () => daemon.stop())];
}

export function freeze(daemon: Daemon): Fault {
  const strike = (): Mend => {
    daemon.freeze();
    return () => daemon.thaw();
  };
  return { target: daemon.name, name: "freeze", delaysWrites: true, strike };
}

export function partition(target: string, peer: "NATS" | "Redis" | "the hub", link: TcpProxy): Fault {
  const strike = (): Mend => {
    link.partition();
    return link.heal;
  };
  return { target, name: `partition from ${peer}`, delaysWrites: peer === "the hub", strike };
}

export function apiFaults(target: string, proxy: FaultProxy): Fault[] {
  const isWrite = ({ method }: ApiRequest): boolean => method !== "GET";
  const faults: Record<string, () => unknown> = {
    [DROP_DELETIONS]: () => proxy.dropEvents(({ type }) => type === "DELETED"),
    "silence watches": () => proxy.silenceWatches(),
    "expire watches": () => proxy.expireWatches(),
    "expire watches and hang lists": () => [proxy.hang({ verb: "list" }), proxy.expireWatches()],
    "answer 429": () => proxy.refuse(429, {}, { retryAfterSeconds: 1 }),
    "answer 401": () => proxy.refuse(401),
    "cut connections and answer 503": () => [proxy.refuse(503), proxy.cut()],
    "lose replies to writes": () => proxy.loseReplies(isWrite, { times: 5 }),
  };
  return Object.entries(faults).map(([name, apply]) => ({
    target,
    name,
    strike() {
      apply();
      return () => proxy.heal();
    },
  }));
}

/** Of NATS, Redis and Git. */
export function serverFaults({ nats, redis, git }: World): Fault[] {
  const gitFault = (fault: number | "hang"): Fault => ({
    target: "git",
    name: `${fault}`,
    strike() {
      git.fault = fault;
      return () => Object.assign(git, { fault: undefined });
    },
  });
  const wipe: Fault = {
    target: nats.name,
    name: "lose the store",
    strike: () => nats.kill().then(() => () => nats.restartEmpty()),
  };
  return [
    ...[nats, redis].flatMap((server) => [...crashes(server), freeze(server)]),
    wipe,
    gitFault(503),
    gitFault("hang"),
  ];
}

export const PIN = "pinned to one shard";

/** A split cluster is joined while its Secret prefers a shard, and is split again afterwards. */
export function pin({ objects, namespace }: World, cluster: string): Fault {
  const prefer = async (shard: string | null): Promise<void> => {
    await objects.patch("Secret", namespace, cluster, { data: { shard: shard && btoa(shard) } });
  };
  return {
    target: `the Secret of ${cluster}`,
    name: PIN,
    strike: () => prefer("shard-1").then(() => () => prefer(null)),
  };
}
