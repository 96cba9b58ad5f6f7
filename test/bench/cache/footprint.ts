import { setTimeout as sleep } from "node:timers/promises";
import { Caches, cacheFlags, processGauge } from "@flotilla/cache";
import { KubeClient } from "@flotilla/kube";
import { DEFAULT_SETTINGS } from "@flotilla/proto";
import { childScope, createLogger, parseFlags, Registry, systemClock } from "@flotilla/runtime";
import type { World } from "../../support/world.ts";

const SETTLED_BYTES = 100_000;
const NO_APPS = {
  trackedApp: () => undefined,
  describe: () => ({}),
  hasDetails: () => true,
  isIgnorableUpdate: () => false,
};

/** Some garbage is freed only by a finalizer that runs after a collection, so this collects until nothing more goes. */
async function liveBytes(): Promise<number> {
  const gauge = processGauge(undefined);
  for (let previous = Number.POSITIVE_INFINITY; ; ) {
    gauge.collectGarbage();
    const { heapUsed } = process.memoryUsage();
    if (heapUsed > previous - SETTLED_BYTES) return heapUsed;
    previous = heapUsed;
    await sleep(500);
  }
}

/**
 * Caches each of the world's clusters `copies` times in this process. Yields the heap's growth for
 * each object, after a full collection, when the first copy is in and when the last is.
 */
export async function* measureFootprint(
  world: World,
  copies: number,
): AsyncGenerator<{ copy: number; bytesPerObject: number }> {
  const scope = childScope();
  const { signal } = scope;
  const { server, certificate, token } = world.plane;
  const client = new KubeClient(
    { server, tls: { ca: certificate }, auth: { kind: "token", token } },
    { userAgent: "flotilla-bench" },
  );
  const context = {
    clock: systemClock,
    log: createLogger("bench", "error"),
    metrics: new Registry(),
    signal,
  };
  const caches = new Caches(parseFlags(cacheFlags, [], {}), context);
  const before = await liveBytes();
  try {
    const opened = [];
    for (let copy = 1; copy <= copies; copy++) {
      for (const { name, namespace } of world.clusters) {
        const cluster = {
          server,
          name,
          config: {},
          namespaces: [namespace],
          clusterResources: false,
          labels: {},
          annotations: {},
        };
        opened.push(
          caches.open({
            client,
            cluster,
            settings: DEFAULT_SETTINGS,
            rules: NO_APPS,
            signal,
            onAppChange() {},
          }),
        );
      }
      await Promise.all(opened.map(({ loaded }) => loaded));
      if (copy !== 1 && copy !== copies) continue;
      // A loaded kind keeps its objects while its watch is renewed.
      const missing = opened.flatMap((cache) => cache.troubledKinds()).find(({ state }) => state !== "stale");
      if (missing) throw new Error(`${missing.kind} is ${missing.state}: ${missing.message}`);
      const objects = opened.reduce((sum, cache) => sum + cache.status().objects, 0);
      yield { copy, bytesPerObject: ((await liveBytes()) - before) / objects };
    }
  } finally {
    scope.abort();
    client.close();
  }
}
