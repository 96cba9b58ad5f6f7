import { FakeClock, untilAborted } from "@flotilla/runtime";
import { expect, onTestFinished, test } from "vitest";
import { AppRouter } from "./router.ts";

const CLUSTERS = 20;
const APPS = 200;

function application(index) {
  const metadata = { namespace: "argocd", name: `app-${index}`, resourceVersion: "1" };
  return { kind: "Application", metadata, spec: { destination: { server: `cluster-${index % CLUSTERS}` } } };
}

/**
 * A router on a hub with ten apps for each cluster. `seen` has the hub's lists, and how many destinations were resolved.
 * Each of `moves` makes a destination mean another cluster, after the list's page and before its end.
 */
function setUp(moves = []) {
  const clock = new FakeClock();
  const life = new AbortController();
  onTestFinished(() => life.abort());
  const seen = { lists: [], resolved: 0 };
  const aliases = new Map();
  const client = {
    clock,
    async *pages(_type, { fieldSelector, metadataOnly }) {
      seen.lists.push(fieldSelector ? "empty" : metadataOnly ? "metadata" : "whole");
      const items = Array.from({ length: fieldSelector ? 0 : APPS }, (_, index) => application(index));
      yield { items, resourceVersion: "1" };
      if (!fieldSelector) for (const move of moves) aliases.set(...move);
    },
    find: async (_type, { name }) => application(Number(name.slice("app-".length))),
    async *watch(_type, { signal }) {
      yield { type: "BOOKMARK", object: { metadata: { resourceVersion: "1" } } };
      await untilAborted(signal);
    },
  };
  const resolve = ({ server }) => {
    seen.resolved++;
    return { kind: "cluster", cluster: { server: aliases.get(server) ?? server } };
  };
  const hub = {
    client,
    namespace: "argocd",
    synced: true,
    settings: { applicationNamespaces: [] },
    clusters: { resolve },
    onChange: () => () => {},
    need() {},
  };
  const router = new AppRouter(hub, { clock, log: console, signal: life.signal });
  const open = (index, fault) => {
    const held = { apps: new Set(), scope: new AbortController(), known: undefined };
    const server = `cluster-${index}`;
    router.open({ id: server, signal: held.scope.signal, cluster: { server } }, (known) => {
      if (fault) throw fault;
      held.known = known;
      return { covers: () => true, put: ({ metadata }) => held.apps.add(metadata.name), remove() {} };
    });
    return held;
  };
  return { open, seen, clock };
}

test("the first plan's clusters share one list of the hub, and a later cluster checks it", async () => {
  const { open, seen } = setUp();
  const first = [open(0), open(1)];
  await Promise.all(first.map(({ known }) => known));
  expect([first.map(({ apps }) => apps.size), seen.lists]).toEqual([
    [10, 10],
    ["empty", "whole"],
  ]);
  const later = open(2);
  await later.known;
  expect([later.apps.size, seen.lists]).toEqual([10, ["empty", "whole", "metadata"]]);
});

test("an app whose destination comes to mean another cluster during the list goes to that one alone", async () => {
  const { open } = setUp([
    ["cluster-0", "cluster-1"],
    ["cluster-2", "cluster-1"],
  ]);
  const held = [open(0), open(1)];
  await held[1].known;
  expect(held.map(({ apps }) => apps.size)).toEqual([0, 30]);
});

test("a cluster whose controller cannot start leaves the list to the others", async () => {
  const { open, seen } = setUp();
  expect(() => open(0, new Error("a bad Secret"))).toThrow("a bad Secret");
  const sound = open(1);
  await sound.known;
  expect([sound.apps.size, seen.lists]).toEqual([10, ["empty", "whole"]]);
});

test("the apps are visited once when many clusters leave together, and read again when one returns", async () => {
  const { open, seen, clock } = setUp();
  const all = Array.from({ length: CLUSTERS }, (_, index) => open(index));
  await all[0].known;
  seen.resolved = 0;
  for (const { scope } of all.slice(1)) scope.abort();
  await clock.advance(1);
  // Each app is resolved to see whether it has left, and again to route it.
  expect(seen.resolved).toBeLessThanOrEqual(2 * APPS);
  const back = open(1);
  expect(back.apps.size).toBe(0);
  await back.known;
  expect(back.apps.size).toBe(10);
});
