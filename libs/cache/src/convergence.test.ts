import { KubeError } from "@flotilla/kube";
import { DEFAULT_SETTINGS } from "@flotilla/proto";
import { abortable, childScope, FakeClock, parseFlags, Registry, sleep } from "@flotilla/runtime";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { Caches } from "./caches.ts";
import { cacheFlags } from "./flags.ts";

const TYPE = { group: "", version: "v1", kind: "ConfigMap" };
const NAMES = ["a", "b", "c", "d"];
const DESIRED = [{ ...TYPE, namespace: "ns", name: "a" }];
const DISCOVERY = {
  kind: "APIGroupDiscoveryList",
  items: [
    {
      versions: [
        {
          version: "v1",
          resources: [
            { resource: "configmaps", responseKind: TYPE, scope: "Namespaced", verbs: ["list", "watch"] },
          ],
        },
      ],
    },
  ],
};

const SILENT = { debug() {}, info() {}, warn() {}, error() {} };

const asRequested = (object, { metadataOnly }) =>
  object &&
  structuredClone(metadataOnly ? { kind: "PartialObjectMetadata", metadata: object.metadata } : object);

/** An API server with one kind. Answers and events are slow, so that they overtake each other. */
class FakeServer {
  objects = new Map();
  history = [];
  revision = 1;
  compactedAt = 0;
  uids = 0;
  values = 0;
  latencyMs = 10;
  refusal = undefined;
  watches = new Set();
  watchesOpened = 0;
  requests = 0;

  constructor(readonly clock) {}

  write(name, { role, isLost, isNew, namespace = "ns" }) {
    if (isNew) this.delete(name, isLost);
    const owner = role === "child" ? this.objects.get("a")?.metadata : undefined;
    const metadata = {
      name,
      namespace,
      uid: this.objects.get(name)?.metadata.uid ?? `uid-${++this.uids}`,
      resourceVersion: `${++this.revision}`,
      labels: role === "tracked" ? { app: "app" } : undefined,
      ownerReferences: owner && [{ apiVersion: "v1", kind: "ConfigMap", name: "a", uid: owner.uid }],
    };
    const object = { apiVersion: "v1", kind: "ConfigMap", metadata, data: ++this.values };
    this.objects.set(name, object);
    this.history.push({ type: "MODIFIED", object, isLost });
    return object;
  }

  delete(name, isLost) {
    const last = this.objects.get(name);
    if (!last) return;
    this.objects.delete(name);
    const object = { ...last, metadata: { ...last.metadata, resourceVersion: `${++this.revision}` } };
    this.history.push({ type: "DELETED", object, isLost });
  }

  breakWatches(error) {
    for (const watch of this.watches) watch.error = error;
  }

  backup() {
    const [objects, revision] = [new Map(this.objects), this.revision];
    return () =>
      Object.assign(this, { objects: new Map(objects), revision, history: [], compactedAt: revision });
  }

  async answer(signal, read) {
    this.requests++;
    await sleep(this.clock, this.latencyMs, signal);
    if (this.refusal) throw this.refusal;
    const result = read();
    await sleep(this.clock, this.latencyMs, signal);
    return result;
  }

  page(options) {
    const { objects, revision } = options.continueToken ?? {
      objects: [...this.objects.values()].filter(
        ({ metadata }) => !options.namespace || metadata.namespace === options.namespace,
      ),
      revision: this.revision,
    };
    if (revision < this.compactedAt) throw new KubeError("Expired", "the continue token is too old");
    const rest = objects.slice(options.limit);
    const items = objects.slice(0, options.limit).map((object) => asRequested(object, options));
    return {
      items,
      bytes: 1,
      resourceVersion: `${revision}`,
      continueToken: rest.length ? { objects: rest, revision } : undefined,
    };
  }

  async *watch(options) {
    let position = Number(options.resourceVersion);
    const watch = { isSilent: false, error: undefined };
    this.watches.add(watch);
    this.watchesOpened++;
    try {
      await this.answer(options.signal, () => {});
      options.onOpen();
      if (position < this.compactedAt) throw new KubeError("Expired", "too old");
      for (const endMs = this.clock.nowMs() + options.durationMs; this.clock.nowMs() < endMs; ) {
        if (watch.error) throw watch.error;
        const event =
          !watch.isSilent && this.history.find(({ object }) => object.metadata.resourceVersion > position);
        await sleep(this.clock, event ? this.latencyMs : 2000, options.signal);
        if (!event || watch.error) continue;
        position = Number(event.object.metadata.resourceVersion);
        if (!event.isLost) yield { type: event.type, object: asRequested(event.object, options) };
      }
      if (watch.isSilent) throw new KubeError("Timeout", "the watch did not end");
    } finally {
      this.watches.delete(watch);
    }
  }

  get client() {
    return {
      clock: this.clock,
      authenticate: async () => {},
      getJson: async () => ({ gitVersion: "v1.34.0" }),
      send: async ({ path }) => ({
        headers: {},
        body: Buffer.from(JSON.stringify(path === "/api" ? DISCOVERY : { ...DISCOVERY, items: [] })),
      }),
      listPage: (_, options) => this.answer(options.signal, () => this.page(options)),
      find: (_, { name }, options) =>
        this.answer(options.signal, () => asRequested(this.objects.get(name), options)),
      watch: (_, options) => this.watch(options),
    };
  }

  /** What a view must show: `a`, the tracked objects, and the children of this very `a`. */
  tree() {
    const root = this.objects.get("a")?.metadata.uid;
    return [...this.objects.values()]
      .filter(
        ({ metadata }) =>
          metadata.name === "a" || metadata.labels || (root && metadata.ownerReferences?.[0].uid === root),
      )
      .map(({ metadata, data }) => `${metadata.name} ${metadata.uid} ${metadata.resourceVersion} ${data}`)
      .sort();
  }
}

function start(auditBudget, overrides, share) {
  const clock = new FakeClock();
  const scope = childScope();
  const { signal } = scope;
  const server = new FakeServer(clock);
  const flags = {
    ...parseFlags(cacheFlags, [], {}),
    listPageSize: 2,
    listSemaphore: 8,
    auditBudget,
    auditIntervalMs: 4000,
    ...overrides,
  };
  const warnings = [];
  const log = { ...SILENT, child: () => ({ ...SILENT, warn: (_, message) => warnings.push(message) }) };
  const context = { clock, log, metrics: new Registry(), signal };
  const run = { clock, scope, server, isAwake: true, restore: server.backup(), written: new Map() };
  const cache = new Caches(flags, context, { budgetBytes: 1, ratio: () => 0 }).open({
    share,
    client: server.client,
    cluster: { server: "https://fake.invalid", namespaces: [], annotations: {} },
    settings: DEFAULT_SETTINGS,
    rules: {
      trackedApp: ({ metadata }) => metadata.labels?.app,
      describe: ({ data }) => data,
      hasDetails: () => true,
      isIgnorableUpdate: () => false,
    },
    signal,
    onAppChange: () => Object.assign(run, { isAwake: true }),
  });
  const view = async () => {
    let result = null;
    run.isAwake = false;
    void cache.view("app", { desired: DESIRED }, signal).then((done) => (result = done));
    await clock.advance(0);
    while (!result) await clock.advance(100);
    return Object.assign(run, { lastView: result }).lastView;
  };
  return Object.assign(run, { cache, view, warnings });
}

async function perform(run, step) {
  const { server, cache, clock, scope } = run;
  switch (step.do) {
    case "write": {
      const object = server.write(step.name, step);
      // The answer to a write reaches the cache late, perhaps after later events.
      if (step.isOurs) run.pendingAnswers = [...(run.pendingAnswers ?? []), object];
      return;
    }
    case "answer":
      for (const object of run.pendingAnswers?.splice(0) ?? []) {
        cache.observe(structuredClone(object));
        run.written.set(object.metadata.name, object.data);
      }
      return;
    case "delete":
      return server.delete(step.name, step.isLost);
    case "wait":
      server.latencyMs = step.latencyMs;
      return clock.advance(step.ms);
    case "silence":
      for (const watch of server.watches) watch.isSilent = true;
      return;
    case "compact":
      server.compactedAt = server.revision;
      return server.breakWatches(new KubeError("Expired", "too old"));
    case "storm":
      server.refusal = step.code && new KubeError(step.code, "refused");
      return server.breakWatches(new KubeError("Unreachable", "cut"));
    case "backup":
      run.restore = server.backup();
      return;
    case "restore":
      server.refusal = new KubeError("Unreachable", "down");
      server.breakWatches(server.refusal);
      await clock.advance(20_000);
      run.restore();
      Object.assign(run, { pendingAnswers: [], written: new Map() });
      server.refusal = undefined;
      return;
    case "refresh":
      return void abortable(cache.verify("app", scope.signal), scope.signal).catch(() => {});
    case "view":
      for (const { name, details } of (await run.view()).nodes) {
        expect(details ?? Number.POSITIVE_INFINITY).toBeGreaterThanOrEqual(run.written.get(name) ?? 0);
      }
  }
}

function steps(isLost) {
  const name = fc.constantFrom(...NAMES);
  const role = fc.constantFrom("tracked", "child", "none");
  const step = (what, fields = {}) =>
    fc.record({ do: fc.constant(what), ...fields }, { noNullPrototype: true });
  return fc.array(
    fc.oneof(
      {
        weight: 8,
        arbitrary: step("write", { name, role, isLost, isNew: fc.boolean(), isOurs: fc.boolean() }),
      },
      { weight: 3, arbitrary: step("delete", { name, isLost }) },
      {
        weight: 8,
        arbitrary: step("wait", {
          ms: fc.constantFrom(10, 30, 300, 2500),
          latencyMs: fc.constantFrom(10, 200),
        }),
      },
      { weight: 3, arbitrary: step("view") },
      { weight: 3, arbitrary: step("answer") },
      step("storm", { code: fc.constantFrom("TooManyRequests", "Unauthorized", "ServerError", undefined) }),
      ...["silence", "compact", "backup", "restore", "refresh"].map((what) => step(what)),
    ),
    { minLength: 10, maxLength: 50 },
  );
}

/** The app looks again only when it is woken, so a missed notice fails the test as a ghost does. */
async function converges(script, auditBudget) {
  const run = start(auditBudget);
  try {
    for (const step of script) await perform(run, step);
    run.server.refusal = undefined;
    for (let round = 0; round < 16; round++) {
      if (run.isAwake) await run.view();
      await run.clock.advance(10_000);
    }
    const { state, nodes } = run.lastView;
    expect(
      nodes
        .map(({ name, uid, resourceVersion, details }) => `${name} ${uid} ${resourceVersion} ${details}`)
        .sort(),
    ).toEqual(run.server.tree());
    expect([state, run.cache.status().objects]).toEqual(["fresh", run.server.objects.size]);
  } finally {
    run.scope.abort();
  }
}

const RUNS = { seed: 4, numRuns: Number(process.env.FLOTILLA_TEST_RUNS ?? 150) };

test("after any faults that leave a sign, the cache equals a fresh list without the audit", async () => {
  await fc.assert(
    fc.asyncProperty(steps(fc.constant(false)), (script) => converges(script, 0)),
    RUNS,
  );
});

test("with events lost silently too, the audit makes it so", async () => {
  await fc.assert(
    fc.asyncProperty(steps(fc.boolean()), (script) => converges(script, 240)),
    RUNS,
  );
});

test("without the audit, a lost event does leave a ghost", async () => {
  const script = [
    { do: "write", name: "b", role: "tracked" },
    { do: "view" },
    { do: "delete", name: "b", isLost: true },
  ];
  await expect(converges(script, 0)).rejects.toThrow();
  await converges(script, 240);
});

test.each([0, 10, 20, 30, 300])(
  "the answer to a write that comes %i ms into a list without its object leaves no ghost",
  (ms) =>
    converges(
      [
        { do: "wait", ms: 300, latencyMs: 10 },
        { do: "write", name: "b", role: "tracked", isOurs: true },
        { do: "delete", name: "b" },
        { do: "wait", ms, latencyMs: 10 },
        { do: "answer" },
      ],
      0,
    ),
);

describe("on the default audit", () => {
  const MINUTE_MS = 60_000;

  async function atRest(budget = 120, flags = {}, share = undefined) {
    const run = start(budget, { auditIntervalMs: undefined, listPageSize: 500, ...flags }, share);
    onTestFinished(() => run.scope.abort());
    for (const name of ["a", "b"]) run.server.write(name, { role: "tracked" });
    await run.view();
    await run.clock.advance(1_000);
    return run;
  }

  async function watchesIn({ clock, server }, minutes) {
    const before = server.watchesOpened;
    await clock.advance(minutes * MINUTE_MS);
    return server.watchesOpened - before;
  }

  test("a quiet kind costs a check every 50 s and next to nothing else", async () => {
    const { clock, server } = await atRest();
    const before = server.requests;
    await clock.advance(60 * MINUTE_MS);
    expect(server.requests - before).toBeGreaterThanOrEqual(71);
    expect(server.requests - before).toBeLessThanOrEqual(76);
  });

  test.each([0, 5, 30, 49, 51, 600])(
    "a delete that is lost after %i s is found within a minute",
    async (seconds) => {
      const { clock, server, cache } = await atRest();
      await clock.advance(seconds * 1_000);
      server.delete("b", true);
      await clock.advance(MINUTE_MS);
      expect(cache.status().objects).toBe(1);
    },
  );

  test("a lost event makes watches short for an hour", async () => {
    const run = await atRest();
    expect(await watchesIn(run, 10)).toBe(0);
    run.server.delete("b", true);
    expect(await watchesIn(run, 10)).toBeGreaterThanOrEqual(9);
    await watchesIn(run, 55);
    expect(await watchesIn(run, 10)).toBe(0);
  });

  test("when a check fails, the watch is tried again, and the cache goes stale", async () => {
    const { clock, server, cache } = await atRest();
    server.refusal = new KubeError("Unreachable", "down");
    await clock.advance(MINUTE_MS);
    expect(cache.status().state).toBe("stale");
  });

  test("an app hears of a watch that is down once it has been so for two seconds", async () => {
    const run = await atRest();
    await run.view();
    run.server.refusal = new KubeError("Unreachable", "down");
    run.server.breakWatches(run.server.refusal);
    while (run.server.watches.size > 0) await run.clock.advance(5);
    await run.clock.advance(1_900);
    expect(run.isAwake).toBe(false);
    await run.clock.advance(200);
    expect(run.isAwake).toBe(true);
    expect((await run.view()).state).toBe("stale");
  });

  test.each([
    ["without the audit", 0, {}],
    ["under a timeout that was set", 120, { watchTimeoutMs: MINUTE_MS }],
  ])("watches stay short %s", async (_, budget, flags) => {
    expect(await watchesIn(await atRest(budget, flags), 10)).toBeGreaterThanOrEqual(9);
  });

  test("the watch of a kind whose objects are checked one by one stays short", async () => {
    const run = await atRest(120, { listPageSize: 2 });
    for (let index = 0; index < 20; index++) run.server.write(`other-${index}`, {});
    expect(await watchesIn(run, 10)).toBeGreaterThanOrEqual(8);
  });

  test.each([
    ["a whole cluster", 4, 1],
    ["a part that turns out to be a third of its cluster", 12, 1 / 3],
  ])("a kind too large for one list is audited a namespace at a time, in %s", async (_, budget, fraction) => {
    const share = { keeps: () => true, isClaimed: () => false, fraction: () => 1 };
    const flags = { listPageSize: 2, auditIntervalMs: 4_000 };
    const { clock, server, cache, warnings } = await atRest(budget, flags, fraction < 1 ? share : undefined);
    share.fraction = () => fraction;
    for (let index = 0; index < 20; index++)
      server.write(`other-${index}`, { namespace: `team-${index % 5}` });
    await clock.advance(10_000);
    expect(cache.status().objects).toBe(22);
    server.delete("other-19", true);
    // As in an API server, a continue token lasts from five to ten minutes.
    for (let minutes = 0, revision = 0; minutes < 40; minutes += 5) {
      await clock.advance(5 * MINUTE_MS);
      server.compactedAt = revision;
      revision = server.write("a", { role: "tracked" }).metadata.resourceVersion;
    }
    expect([cache.status().objects, warnings]).toEqual([
      21,
      ["repaired objects whose watch events were lost"],
    ]);
  });

  test("a list that expires before the budget lets it end is warned of", async () => {
    const { clock, server, warnings } = await atRest(4, { listPageSize: 2, auditIntervalMs: 4_000 });
    for (let index = 0; index < 20; index++) server.write(`other-${index}`, {});
    for (let minutes = 0; minutes < 20; minutes += 5) {
      await clock.advance(5 * MINUTE_MS);
      server.compactedAt = server.write("a", { role: "tracked" }).metadata.resourceVersion;
    }
    expect(warnings).toContain(
      "the audit cannot finish listing a kind before the list expires; raise --audit-budget",
    );
  });
});
