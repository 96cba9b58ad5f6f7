import { controllerSettings, holdOf } from "@flotilla/appset";
import { KubeError } from "@flotilla/kube";
import { FakeClock } from "@flotilla/runtime";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Reconciler } from "./reconciler.ts";

const SETTLE_MS = 5000;
const BRAKE = { enabled: true, minimum: 3, percent: 50, fleetLimit: 10, windowMs: 300_000 };
const signal = new AbortController().signal;
const names = (count, prefix = "c") => Array.from({ length: count }, (_, index) => `${prefix}${index}`);

function applySteps(object, steps) {
  const copy = structuredClone(object);
  for (const { op, path, value } of steps) {
    const keys = path
      .split("/")
      .slice(1)
      .map((key) => key.replaceAll("~1", "/"));
    const parent = keys.slice(0, -1).reduce((holder, key) => holder[key], copy);
    if (op === "remove") delete parent[keys.at(-1)];
    else parent[keys.at(-1)] = value;
  }
  return JSON.parse(JSON.stringify(copy));
}

/** A hub and its sources in memory. Every source serves `items`. */
class MemoryHub {
  clock = new FakeClock();
  sets = new Map();
  apps = new Map();
  ledger;
  writes = [];
  events = [];
  finalizersAtDeletion = [];
  items = names(10);
  /** What an uncached read sees, where it differs. */
  freshItems;
  params = {};
  /** The words of a pause of every Application, if there is one. */
  pause;
  /** Why every row is invalid, if so. */
  invalidity;
  /** Decides whether the next read of a source, or the next create or update, fails. */
  fails = () => false;
  failures = 0;
  #uids = 0;

  constructor(brake = BRAKE) {
    this.brake = brake;
    this.changeLeader();
  }

  changeLeader() {
    const world = {
      settings: () => controllerSettings(this.params, "argocd"),
      owned: (set) =>
        new Map(
          [...this.apps].filter(([, app]) => app.metadata.ownerReferences?.[0]?.name === set.metadata.name),
        ),
      validator: () => () => this.invalidity,
      pauseOver: () => this.pause,
      sources: (_, freshness) => this.#sources((freshness === "uncached" && this.freshItems) || this.items),
    };
    this.reconciler = new Reconciler({ world, clock: this.clock, brake: this.brake, settleMs: SETTLE_MS });
  }

  #attempt(what, answer) {
    if (!this.fails(what)) return answer();
    this.failures++;
    throw new KubeError("Unreachable", `${what} failed`);
  }

  #sources(items) {
    const read = (what, answer) => async (query) => this.#attempt(what, () => answer(query));
    const pull = (name) => ({
      number: Number(name.slice(1)),
      head: { ref: name, sha: "0" },
      base: { ref: "main" },
    });
    const page = ({ url, body }) => {
      if (body)
        return {
          status: 200,
          headers: {},
          body: JSON.stringify({ output: { parameters: items.map((name) => ({ name })) } }),
        };
      const isFirst = !url.includes("&page=2");
      const half = isFirst ? items.slice(0, 1) : items.slice(1);
      return {
        status: 200,
        headers: isFirst ? { "x-next-page": "2" } : {},
        body: JSON.stringify(half.map(pull)),
      };
    };
    return {
      clusters: read("clusters", () =>
        items.map((name) => ({ name, server: name, secretName: name, labels: {}, annotations: {} })),
      ),
      directories: read("git", () => items),
      files: read("git", () => items.map((name) => ({ path: `${name}.yaml`, text: `name: ${name}` }))),
      configMap: read("configMap", () => ({ data: { baseUrl: "http://127.0.0.1:1", token: "$token" } })),
      secret: read("secret", () => ({ data: { token: "t" } })),
      http: read("http", page),
    };
  }

  store = {
    readSet: async (set) => this.sets.get(set.metadata.name),
    patchSet: async (set, steps) =>
      this.#write("set", this.sets, applySteps(this.sets.get(set.metadata.name), steps)),
    writeStatus: async (set, status) =>
      this.#write(
        "status",
        this.sets,
        applySteps(this.sets.get(set.metadata.name), [{ path: "/status", value: status }]),
      ),
    recordEvent: async (_, __, reason) => void this.events.push(reason),
    readApp: async (_, name) => this.apps.get(name),
    createApp: async (app) => {
      if (this.apps.has(app.metadata.name)) throw new KubeError("AlreadyExists", "it exists");
      this.#attempt("create", () =>
        this.#write(
          "create",
          this.apps,
          applySteps(app, [{ path: "/metadata/uid", value: `u${this.#uids++}` }]),
        ),
      );
    },
    patchApp: async (app, steps) =>
      this.#attempt("update", () => this.#write("update", this.apps, applySteps(app, steps))),
    deleteUnwanted: async ({ metadata }) => {
      this.finalizersAtDeletion.push(this.apps.get(metadata.name)?.metadata.finalizers ?? []);
      this.apps.delete(metadata.name);
      this.writes.push("delete");
    },
    readLedger: async () => this.#attempt("ledger", () => this.ledger),
    writeLedger: async (ledger) => this.#attempt("ledger", () => void Object.assign(this, { ledger })),
  };

  #write(what, map, object) {
    this.writes.push(what);
    map.set(object.metadata.name, object);
  }

  apply(name, generators, { appName = "{{.name}}", annotations, ...spec } = {}) {
    const before = this.sets.get(name);
    const metadata = {
      name,
      namespace: "argocd",
      uid: name,
      generation: (before?.metadata.generation ?? 0) + 1,
      annotations,
    };
    const template = {
      metadata: { name: `${name}-${appName}` },
      spec: { project: "default", destination: {} },
    };
    this.sets.set(name, { ...before, metadata, spec: { goTemplate: true, generators, template, ...spec } });
  }

  approve(name, digest = holdOf(this.sets.get(name)).digest) {
    this.sets.get(name).metadata.annotations = { "flotilla/deletions-approved": digest };
  }

  change(items) {
    this.items = items;
    for (const name of this.sets.keys()) this.reconciler.invalidate(`argocd/${name}`);
  }

  async pass() {
    for (const name of this.sets.keys())
      await this.reconciler.reconcile(this.sets.get(name), this.store, signal);
  }

  async settle() {
    await this.pass();
    await this.clock.advance(SETTLE_MS);
    await this.pass();
  }

  held = (name) => holdOf(this.sets.get(name))?.names ?? [];
  error = (name) => this.sets.get(name).status.conditions.find(({ type }) => type === "ErrorOccurred");
}

const CLUSTERS = [{ clusters: {} }];
const PULLS = { pullRequest: { github: { owner: "o", repo: "r", api: "http://127.0.0.1:1" } } };

async function hubWith(sets, generators = CLUSTERS, options = {}) {
  const hub = new MemoryHub();
  for (const name of sets) hub.apply(name, generators, options);
  await hub.pass();
  return hub;
}

describe("deletion", () => {
  test("waits until it has settled", async () => {
    const hub = await hubWith(["a"]);
    hub.change(names(9));
    await hub.pass();
    await hub.clock.advance(SETTLE_MS - 1);
    await hub.pass();
    expect(hub.apps.size).toBe(10);
    await hub.clock.advance(1);
    await hub.pass();
    expect(hub.apps.size).toBe(9);
  });

  test("does not happen when fresh reads disagree with the cache", async () => {
    const hub = await hubWith(["a"]);
    hub.freshItems = names(10);
    hub.change(names(9));
    await hub.settle();
    await hub.settle();
    expect(hub.apps.size).toBe(10);
  });

  test("does not happen when the set has been mended behind a slow watch", async () => {
    const hub = await hubWith(["a"]);
    hub.change(names(9));
    hub.store.readSet = async (set) => ({ ...set, metadata: { ...set.metadata, generation: 2 } });
    await hub.settle();
    expect(hub.apps.size).toBe(10);
  });

  test("does not happen when the policy is tightened during the pass", async () => {
    const hub = await hubWith(["a"]);
    hub.change(names(9));
    await hub.pass();
    hub.fails = () => {
      hub.params = { "applicationsetcontroller.policy": "create-update" };
      return false;
    };
    await hub.settle();
    expect(hub.apps.size).toBe(10);
  });

  test("does not happen while a name is illegal, which may be a typo", async () => {
    const hub = await hubWith(["a"]);
    hub.apply("a", CLUSTERS, { appName: "{{ if ne .name `c0` }}{{ .name }}{{ else }}{{ .nmae }}{{ end }}" });
    await hub.settle();
    expect(hub.apps.size).toBe(10);
    expect(hub.error("a").message).toContain('"a-<no value>": not a legal name');
  });

  test.each([
    [{ syncPolicy: { applicationsSync: "create-update" } }, {}, 10],
    [{ syncPolicy: { applicationsSync: "create-only" } }, {}, 10],
    [{ syncPolicy: { applicationsSync: "create-delete" } }, {}, 9],
    [{ syncPolicy: { applicationsSync: "create-updat" } }, {}, 10],
    [{ syncPolicy: { applicationsSync: "sync" } }, { policy: "create-only" }, 10],
    [
      { syncPolicy: { applicationsSync: "sync" } },
      { policy: "create-only", "enable.policy.override": "true" },
      9,
    ],
    [{ syncPolicy: { applicationsSync: "create-only" } }, { "enable.policy.override": "yes" }, 10],
    [{ syncPolicy: { applicationsSync: "create-only" } }, { "enable.policy.override": "false" }, 9],
    [{ annotations: { "flotilla/deletion-brake-min": "many" } }, {}, 10],
  ])("under %j and the settings %j leaves %i", async (options, params, left) => {
    const hub = await hubWith(["a"]);
    hub.params = Object.fromEntries(
      Object.entries(params).map(([key, value]) => [`applicationsetcontroller.${key}`, value]),
    );
    hub.items = names(9);
    hub.apply("a", CLUSTERS, options);
    await hub.settle();
    expect(hub.apps.size).toBe(left);
  });
});

describe("an edit that drops a row", () => {
  const CASCADE = "resources-finalizer.argocd.argoproj.io";
  const syncPolicy = { preserveResourcesOnDeletion: true };
  const having = (...finalizers) => ({
    template: {
      metadata: { name: "a-{{.name}}", finalizers },
      spec: { project: "default", destination: {} },
    },
  });

  test.each([
    ["and nothing else deletes its objects", {}, {}, [CASCADE]],
    ["and starts to preserve keeps its objects", {}, { syncPolicy }, []],
    [
      "and swaps the finalizer keeps its objects",
      having(`${CASCADE}/background`, "own"),
      having("own"),
      ["own"],
    ],
    [
      "while the template names the finalizer deletes its objects",
      {},
      { syncPolicy, ...having(CASCADE) },
      [CASCADE],
    ],
  ])("%s", async (_, before, after, finalizers) => {
    const hub = await hubWith(["a"], CLUSTERS, before);
    hub.items = names(9);
    hub.apply("a", CLUSTERS, after);
    await hub.settle();
    expect(hub.finalizersAtDeletion).toEqual([finalizers]);
  });

  test("and starts to preserve also protects the rows that the brake holds", async () => {
    const hub = await hubWith(["a"]);
    hub.items = [];
    hub.apply("a", CLUSTERS, { syncPolicy });
    await hub.settle();
    expect([...hub.apps.values()].map(({ metadata }) => metadata.finalizers)).toEqual(
      Array(10).fill(undefined),
    );
    expect(hub.sets.get("a").status).toMatchObject({ resourcesCount: 10, resources: { length: 10 } });
  });
});

test.each([undefined, "2026-01-01T00:00:00Z"])(
  "a set with an unknown field writes only a status that names it and lists its apps (deleted at %s)",
  async (deletionTimestamp) => {
    const hub = await hubWith(["a"]);
    hub.items = ["new", ...names(9)];
    hub.apply("a", CLUSTERS, { syncPolicy: { keepApplications: true } });
    Object.assign(hub.sets.get("a").metadata, {
      deletionTimestamp,
      finalizers: ["resources-finalizer.argocd.argoproj.io"],
    });
    hub.writes.length = 0;
    await hub.settle();
    expect(hub.writes).toEqual(["status"]);
    expect(hub.error("a")).toMatchObject({
      status: "True",
      message: expect.stringContaining("spec.syncPolicy.keepApplications"),
    });
    expect(hub.sets.get("a").status).toMatchObject({ resourcesCount: 10, resources: { length: 10 } });
  },
);

describe("a pass that outlasts its set", () => {
  const ownersIn = (hub) => [...hub.apps.values()].flatMap(({ metadata }) => metadata.ownerReferences ?? []);
  const orphan = (hub) => {
    for (const { metadata } of hub.apps.values()) delete metadata.ownerReferences;
  };

  test.each([
    ["gone", () => undefined],
    ["being deleted", (set) => ({ ...set, metadata: { ...set.metadata, deletionTimestamp: "now" } })],
    ["made anew", (set) => ({ ...set, metadata: { ...set.metadata, uid: "another" } })],
  ])("neither adopts nor recreates Applications when the set is %s", async (_, actual) => {
    const hub = await hubWith(["a"]);
    orphan(hub);
    hub.apps.delete("a-c0");
    hub.store.readSet = async (set) => actual(set);
    await hub.pass();
    expect([hub.apps.size, ownersIn(hub)]).toEqual([9, []]);
  });

  test("does not adopt what is released between its plan and its write", async () => {
    const hub = await hubWith(["a"]);
    hub.sets.get("a").spec.template.spec.project = "other";
    hub.change(names(10));
    const { patchApp } = hub.store;
    hub.store.readSet = async () => undefined;
    hub.store.patchApp = async (app, steps) => {
      if (app.metadata.resourceVersion) return patchApp(app, steps);
      const metadata = { ...app.metadata, ownerReferences: undefined, resourceVersion: "2" };
      hub.apps.set(metadata.name, { ...app, metadata });
      throw new KubeError("Conflict", "it has changed");
    };
    await hub.pass();
    expect(hub.apps.get("a-c0").metadata.ownerReferences).toBeUndefined();
    expect([...hub.apps.values()].map(({ spec }) => spec.project)).toEqual(Array(10).fill("default"));
  });

  test("adopts where the set lives on", async () => {
    const hub = await hubWith(["a"]);
    orphan(hub);
    await hub.pass();
    expect(ownersIn(hub)).toHaveLength(10);
  });
});

test("create-only leaves alone an Application of its own that the watch has not shown yet", async () => {
  const hub = await hubWith(["a"], CLUSTERS, { syncPolicy: { applicationsSync: "create-only" } });
  const unseen = new Map(hub.apps);
  for (const { spec } of unseen.values()) spec.project = "edited";
  hub.apps.clear();
  hub.writes = [];
  hub.store.readApp = async (_, name) => unseen.get(name);
  hub.store.createApp = () => Promise.reject(new KubeError("AlreadyExists", "it exists"));
  await hub.pass();
  expect([hub.writes, hub.error("a").status]).toEqual([["status"], "False"]);
});

describe("the brake", () => {
  test.each([
    ["two rows get one name", "same", undefined],
    ["the renamed rows are invalid", "new-{{.name}}", "no such project"],
  ])("holds even a small deletion when %s", async (_, appName, invalidity) => {
    const hub = new MemoryHub();
    hub.items = names(2);
    hub.apply("a", CLUSTERS);
    await hub.pass();
    const before = [...hub.apps.values()];
    hub.invalidity = invalidity;
    hub.apply("a", CLUSTERS, { appName });
    await hub.settle();
    expect(hub.held("a")).toEqual(["a-c0", "a-c1"]);
    hub.invalidity = undefined;
    hub.apply("a", CLUSTERS);
    await hub.settle();
    expect([hub.held("a"), [...hub.apps.values()]]).toEqual([[], before]);
  });

  test("lets a deletion pass when each skipped row still has its Application", async () => {
    const hub = await hubWith(["a"]);
    hub.invalidity = "no such project";
    hub.change(names(9));
    await hub.settle();
    expect(hub.apps.size).toBe(9);
  });

  test.each([
    [10, 5, {}, 0],
    [10, 4, {}, 6],
    [2, 0, {}, 0],
    [3, 0, {}, 3],
    [30, 21, {}, 0],
    [30, 20, {}, 10],
    [30, 20, { "flotilla/deletion-brake-fleet-limit": "11" }, 0],
    [10, 0, { "flotilla/deletion-brake": "off" }, 0],
    [10, 9, { "flotilla/deletion-brake-min": "1", "flotilla/deletion-brake-percent": "0" }, 1],
  ])("from %i apps to %i under %j holds %i", async (from, to, annotations, held) => {
    const hub = new MemoryHub();
    hub.items = names(from);
    hub.apply("a", CLUSTERS, { annotations });
    await hub.pass();
    hub.change(names(to));
    await hub.settle();
    expect([hub.held("a").length, hub.apps.size]).toEqual([held, to + held]);
  });

  test("counts together deletions that reach the sets moments apart", async () => {
    const hub = await hubWith(names(8, "s"));
    for (const left of [9, 8, 7, 6]) {
      hub.change(names(left));
      await hub.pass();
      await hub.clock.advance(2000);
    }
    await hub.settle();
    expect(hub.apps.size).toBe(80);
    expect(hub.held("s7")).toEqual(["s7-c6", "s7-c7", "s7-c8", "s7-c9"]);
  });

  test("remembers deletions across a change of leader, for the length of the window", async () => {
    for (const [pauseMs, left] of [
      [0, 72],
      [BRAKE.windowMs, 64],
    ]) {
      const hub = await hubWith(names(8, "s"));
      hub.change(names(9));
      await hub.settle();
      await hub.clock.advance(pauseMs);
      hub.changeLeader();
      hub.change(names(8));
      await hub.settle();
      expect(hub.apps.size).toBe(left);
    }
  });

  test("holds on through time, a new leader, a failure and a partial repair, and says so once per list", async () => {
    const hub = await hubWith(["a"]);
    hub.change([]);
    await hub.settle();
    await hub.clock.advance(10 * BRAKE.windowMs);
    hub.changeLeader();
    hub.fails = () => true;
    await hub.pass();
    expect(hub.held("a")).toHaveLength(10);
    hub.fails = () => false;
    hub.change(names(9));
    await hub.settle();
    expect([hub.held("a"), hub.apps.size, hub.events]).toEqual([
      ["a-c9"],
      10,
      ["DeletionsHeld", "DeletionsHeld"],
    ]);
  });

  test("holds on while a name is illegal", async () => {
    const hub = await hubWith(["a"]);
    hub.change(names(1));
    await hub.settle();
    hub.apply("a", CLUSTERS, { appName: "ILLEGAL" });
    await hub.settle();
    expect(hub.held("a")).toHaveLength(9);
  });

  test("takes no approval that arrives after its hold has ended", async () => {
    const hub = await hubWith(["a"]);
    hub.change(names(4));
    await hub.settle();
    const { digest } = holdOf(hub.sets.get("a"));
    hub.change(names(10));
    await hub.settle();
    hub.approve("a", digest);
    hub.change(names(4));
    await hub.settle();
    expect([hub.apps.size, hub.held("a").length]).toEqual([10, 6]);
  });

  test("takes an approval for its own list only, and only once", async () => {
    const hub = await hubWith(["a"]);
    hub.change(names(4));
    await hub.settle();
    hub.approve("a");
    hub.change(names(3));
    await hub.settle();
    expect([hub.apps.size, hub.sets.get("a").metadata.annotations]).toEqual([10, {}]);
    hub.approve("a");
    await hub.pass();
    expect([hub.apps.size, hub.held("a"), hub.sets.get("a").metadata.annotations, hub.ledger]).toEqual([
      3,
      [],
      {},
      undefined,
    ]);
  });

  test("deletes nothing while its record is unreadable", async () => {
    const hub = await hubWith(["a"]);
    hub.ledger = { text: "{" };
    hub.change(names(9));
    await hub.settle();
    expect([hub.apps.size, hub.error("a").message]).toEqual([10, expect.stringContaining("is unreadable")]);
  });

  test("lets closed pull requests go, but not those that a filter hides", async () => {
    const options = { appName: "{{.number}}" };
    const hub = await hubWith(["a"], [PULLS], options);
    hub.items = names(6);
    hub.apply("a", [{ pullRequest: { ...PULLS.pullRequest, filters: [{ branchMatch: "typo" }] } }], options);
    await hub.settle();
    expect([hub.apps.size, hub.held("a").length]).toEqual([6, 6]);
    hub.change([]);
    await hub.settle();
    expect([hub.apps.size, hub.held("a"), hub.ledger]).toEqual([0, [], undefined]);
  });
});

test("an unchanged set writes nothing, also after a change of leader and while deletions are held", async () => {
  const hub = await hubWith(["a"]);
  hub.change(names(2));
  await hub.settle();
  hub.writes = [];
  hub.changeLeader();
  await hub.settle();
  expect(hub.writes).toEqual([]);
});

describe("over random generator trees", () => {
  const git = (fields) => ({ git: { repoURL: "r", revision: "main", ...fields } });
  const leaf = fc.constantFrom(
    { clusters: {} },
    git({ directories: [{ path: "*" }] }),
    git({ files: [{ path: "*" }] }),
    { plugin: { configMapRef: { name: "p" } } },
    PULLS,
    { list: { elements: [{ name: "c0" }] } },
  );
  const keyed = fc.constantFrom({ clusters: {} }, git({ files: [{ path: "*" }] }), {
    plugin: { configMapRef: { name: "p" } },
  });
  const merge = fc
    .array(keyed, { minLength: 2, maxLength: 3 })
    .map((generators) => ({ merge: { mergeKeys: ["name"], generators } }));
  const matrixOf = (child) => fc.tuple(child, child).map((generators) => ({ matrix: { generators } }));
  const forest = fc.array(fc.oneof(leaf, merge, matrixOf(fc.oneof(leaf, merge, matrixOf(leaf)))), {
    minLength: 1,
    maxLength: 3,
  });
  const appName = "{{ toJson . | sha1sum }}";
  const round = fc.record({
    items: fc.subarray(names(3)),
    failAt: fc.array(fc.nat(14), { maxLength: 2 }),
    newLeader: fc.boolean(),
  });

  test("a pass that meets a failure deletes nothing, and the set recovers by itself", async () => {
    const seen = { failedWithDeletionsDue: 0, deleted: 0 };
    const property = fc.asyncProperty(
      forest,
      fc.array(round, { maxLength: 4 }),
      async (generators, rounds) => {
        // With the brake off, nothing but the handling of failures stands between a fault and a deletion.
        const hub = new MemoryHub({ ...BRAKE, enabled: false });
        hub.items = names(3);
        hub.apply("a", generators, { appName });
        await hub.pass();
        for (const { items, failAt, newLeader } of rounds) {
          let calls = 0;
          if (newLeader) hub.changeLeader();
          hub.change(items);
          hub.fails = () => failAt.includes(calls++);
          let failed = false;
          for (let pass = 0; pass < 6; pass++) {
            Object.assign(hub, { writes: [], failures: 0 });
            await hub.pass();
            const deleted = hub.writes.includes("delete");
            if (hub.failures > 0) expect([deleted, hub.error("a").status]).toEqual([false, "True"]);
            failed ||= hub.failures > 0;
            seen.deleted += Number(deleted);
            seen.failedWithDeletionsDue += Number(deleted && failed);
            await hub.clock.advance(SETTLE_MS);
          }
          const untroubled = new MemoryHub();
          untroubled.items = items;
          untroubled.apply("a", generators, { appName });
          await untroubled.pass();
          expect([...hub.apps.keys()]).toEqual(expect.arrayContaining([...untroubled.apps.keys()]));
          if (hub.error("a").status === "False") expect(hub.apps.size).toBe(untroubled.apps.size);
        }
      },
    );
    await fc.assert(property, { seed: 20260107, numRuns: 80 });
    expect(seen.failedWithDeletionsDue).toBeGreaterThan(10);
  });

  test("one row's parameters never affect another's", async () => {
    // The name is taken first. The later fields then scribble over every map that their row can reach.
    const vandal =
      '{{ define "v" }}{{ if kindIs "map" . }}{{ range . }}{{ template "v" . }}{{ end }}{{ $_ := set . "name" "x" }}{{ end }}{{ end }}{{ template "v" . }}';
    const appsOf = async (generators, items, templatePatch) => {
      const hub = new MemoryHub();
      hub.items = items;
      hub.apply("a", generators, { appName, templatePatch });
      await hub.pass();
      return [...hub.apps.keys()].sort();
    };
    const shared = { list: { elements: [{ shared: { name: "kept" } }] } };
    let compared = 0;
    const property = fc.asyncProperty(
      fc.oneof(leaf, merge, matrixOf(leaf)),
      fc.subarray(names(3)),
      async (tree, fewer) => {
        const generators = [{ matrix: { generators: [shared, tree] } }];
        const all = await appsOf(generators, names(3));
        expect(await appsOf(generators, names(3), vandal)).toEqual(all);
        const some = await appsOf(generators, fewer, vandal);
        // Rows that differ only in a key that the first child overrides have one name, and are skipped.
        if (all.length >= some.length && all.length > 0) {
          expect(all).toEqual(expect.arrayContaining(some));
          compared += some.length;
        }
      },
    );
    await fc.assert(property, { seed: 20260108, numRuns: 60 });
    expect(compared).toBeGreaterThan(50);
  });
});

test("a pause that begins while an approved deletion is being confirmed deletes nothing, and keeps the hold", async () => {
  const hub = new MemoryHub();
  hub.apply("web", CLUSTERS);
  await hub.settle();
  hub.change(names(2));
  await hub.settle();
  hub.approve("web");
  const { readSet } = hub.store;
  hub.store.readSet = (set) => {
    hub.pause = "automation is paused";
    return readSet(set);
  };
  await hub.pass();
  expect([hub.apps.size, hub.held("web").length, hub.events.includes("Deleted")]).toEqual([10, 8, false]);
  hub.store.readSet = readSet;
  hub.pause = undefined;
  await hub.settle();
  expect(hub.apps.size).toBe(2);
});
