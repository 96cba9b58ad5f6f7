import { join } from "node:path";
import { freePort, LOOPBACK } from "../process/ports.ts";
import { scratchFolder } from "../process/scratch.ts";
import { findProgram } from "../programs/find.ts";
import { Server } from "../servers/server.ts";

/** etcd's default limit on the operations in a transaction. */
const OPERATIONS_PER_TRANSACTION = 128;

export async function startEtcd(): Promise<Server> {
  const folder = scratchFolder("etcd");
  const port = await freePort();
  const clientUrl = `http://${LOOPBACK}:${port}`;
  const peerUrl = `http://${LOOPBACK}:${await freePort()}`;
  return new Server({
    name: "etcd",
    scheme: "http",
    port,
    folder,
    command: await findProgram("etcd"),
    env: process.arch === "arm64" ? { ETCD_UNSUPPORTED_ARCH: "arm64" } : {},
    args: [
      `--data-dir=${join(folder, "data")}`,
      `--listen-client-urls=${clientUrl}`,
      `--advertise-client-urls=${clientUrl}`,
      `--listen-peer-urls=${peerUrl}`,
      `--initial-advertise-peer-urls=${peerUrl}`,
      `--initial-cluster=default=${peerUrl}`,
      "--unsafe-no-fsync",
      "--quota-backend-bytes=8589934592",
      // A lone member waits out one election timeout at start.
      "--heartbeat-interval=50",
      "--election-timeout=250",
    ],
  }).start();
}

/** Calls a method of etcd's KV service, such as `range` or `txn`, as JSON. Keys and values are base64. */
export async function callEtcd<T>(etcdUrl: string, method: string, request: object): Promise<T> {
  const response = await fetch(`${etcdUrl}/v3/kv/${method}`, {
    method: "POST",
    body: JSON.stringify(request),
    signal: AbortSignal.timeout(60_000),
  });
  if (!response.ok) throw new Error(`etcd refused a ${method}: ${await response.text()}`);
  return (await response.json()) as T;
}

/**
 * Removes every object whose namespace, name or API group contains `marker`, straight from etcd.
 * Watchers see ordinary deletions. Unlike deleting a namespace, it takes milliseconds and no
 * finalizer can hold it up.
 */
export async function purgeObjects(etcdUrl: string, marker: string): Promise<void> {
  if (marker.length < 6)
    throw new Error(`"${marker}" is too short to tell one test's objects from another's`);
  const range = { key: btoa("/registry/"), range_end: btoa("/registry0"), keys_only: true };
  // A controller may create a child while its parent is being removed, so look again until nothing is left.
  for (let round = 0; round < 10; round++) {
    const { kvs = [] } = await callEtcd<{ kvs?: { key: string }[] }>(etcdUrl, "range", range);
    const keys = kvs.map(({ key }) => key).filter((key) => atob(key).includes(marker));
    if (keys.length === 0) return;
    while (keys.length > 0) {
      const success = keys
        .splice(0, OPERATIONS_PER_TRANSACTION)
        .map((key) => ({ requestDeleteRange: { key } }));
      await callEtcd(etcdUrl, "txn", { success });
    }
  }
}
