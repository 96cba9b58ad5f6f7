import {
  type AppView,
  type CacheFlags,
  type CacheRules,
  Caches,
  type ClusterShare,
  cacheFlags,
  type MemoryGauge,
} from "@flotilla/cache";
import { KubeClient } from "@flotilla/kube";
import { type Cluster, DEFAULT_SETTINGS, type KubeObject } from "@flotilla/proto";
import { childScope, createLogger, parseFlags, Registry, systemClock } from "@flotilla/runtime";
import { type ApiAccess, waitFor } from "@flotilla/sandbox";
import { onTestFinished } from "vitest";

export { ownedBy } from "./owners.ts";

type View = AppView<object>;

const APP_LABEL = "test/app";

export const CONFIG_MAP = { group: "", version: "v1", kind: "ConfigMap" };

/** A label names the app. The details are an object's data and status. */
const testRules: CacheRules<object> = {
  trackedApp: (object) => object.metadata.labels?.[APP_LABEL],
  describe: ({ data, status }) => ({ data, status }),
  hasDetails: () => true,
  isIgnorableUpdate: () => false,
};

export function tracked(object: KubeObject, app = "app"): KubeObject {
  return {
    ...object,
    metadata: { ...object.metadata, labels: { ...object.metadata.labels, [APP_LABEL]: app } },
  };
}

/** A namespaced CRD that keeps any field. */
export function crd(group: string, kind: string, versions = ["v1"]): KubeObject {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: "Namespaced",
      names: { kind, plural },
      versions: versions.map((name, index) => ({ name, served: true, storage: index === 0, schema })),
    },
  };
}

export function clientFor({ server, token, certificate }: ApiAccess, options = {}): KubeClient {
  const connection = { server, tls: { ca: certificate }, auth: { kind: "token", token } } as const;
  const client = new KubeClient(connection, { userAgent: "flotilla-test", ...options });
  onTestFinished(() => client.close());
  return client;
}

/** Settings that limit the cache to these kinds, which keeps a test light. */
export function only(...kinds: string[]) {
  return { resourceInclusions: [{ apiGroups: [], kinds, clusters: [] }] };
}

/** A shard's caches inside the test's own process. They end with the test. */
export function startCaches(flags: Partial<CacheFlags> = {}, gauge?: MemoryGauge) {
  const scope = childScope();
  const { signal } = scope;
  const metrics = new Registry();
  const context = { clock: systemClock, log: createLogger("test", "silent"), metrics, signal };
  const caches = new Caches({ ...parseFlags(cacheFlags, [], {}), ...flags }, context, gauge);
  onTestFinished(() => scope.abort());

  /** The sum of a metric's series. */
  async function metric(name: string): Promise<number> {
    const found = metrics.getSingleMetric(name);
    if (!found) throw new Error(`There is no metric ${name}`);
    const { values } = await found.get();
    return values.reduce((sum, { value }) => sum + value, 0);
  }

  function open(
    access: ApiAccess,
    namespaces: string[],
    overrides = {},
    rules = testRules,
    share?: ClusterShare,
  ) {
    const { server } = access;
    const cluster: Cluster = {
      server,
      name: "test",
      config: {},
      namespaces,
      clusterResources: false,
      labels: {},
      annotations: {},
    };
    const settings = { ...DEFAULT_SETTINGS, ...overrides };
    const client = clientFor(access);
    const wakes: string[] = [];
    const onAppChange = (app: string, change: string) => wakes.push(`${app} ${change}`);
    const cache = caches.open({ client, cluster, settings, rules, signal, onAppChange, share });
    const view = (request = {}, app = "app") => cache.view(app, { desired: [], ...request }, signal);
    const viewWhen = (what: string, holds: (view: View) => boolean, request = {}) =>
      waitFor(what, async () => {
        const current = await view(request);
        return holds(current) && current;
      });
    const freshView = (request = {}) =>
      viewWhen("a fresh view", ({ state, isTreeComplete }) => state === "fresh" && isTreeComplete, request);
    return { cache, client, cluster, settings, signal, wakes, view, viewWhen, freshView };
  }

  return { caches, open, metric };
}

export function namesOf(items: readonly { name: string }[]): string[] {
  return items.map(({ name }) => name).sort();
}
