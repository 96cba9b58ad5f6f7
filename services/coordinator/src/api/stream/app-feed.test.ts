import fc from "fast-check";
import { expect, test } from "vitest";
import { AppFeed } from "./app-feed.ts";

function setUp(size) {
  const apps = new Map();
  const state = { problem: undefined };
  const feed = new AppFeed({
    problem: () => state.problem,
    keys: () => apps.keys(),
    get: (key) => apps.get(key),
  });
  const set = (key, revision) => {
    const [namespace, name] = key.split("/");
    if (revision === undefined) apps.delete(key);
    else apps.set(key, { summary: { namespace, name, revision } });
    feed.changed(key);
  };
  for (let index = 0; index < size; index++) set(`argocd/app-${index}`, 0);
  feed.show(new Set(["argocd"]));
  return { apps, feed, set, state };
}

const shape = (feed) =>
  [...feed.events()].map(({ reset, complete, changed }) => [reset, complete, changed.length]);

test("a snapshot comes in parts, and then only what has changed, once", () => {
  const { feed, set } = setUp(1200);
  expect(shape(feed)).toEqual([
    [true, false, 500],
    [false, false, 500],
    [false, true, 200],
  ]);
  expect(shape(feed)).toEqual([]);
  for (const revision of [1, 2, 3]) set("argocd/app-7", revision);
  expect(shape(feed)).toEqual([[false, true, 1]]);
});

test("no apps is a snapshot too, but apps that are not loaded yet are not", () => {
  const { feed, state } = setUp(0);
  state.problem = "loading";
  expect(shape(feed)).toEqual([]);
  state.problem = undefined;
  expect(shape(feed)).toEqual([[true, true, 0]]);
});

test("a reader that falls far behind gets a new snapshot", () => {
  const { feed, set } = setUp(1);
  shape(feed);
  for (let index = 0; index < 30_000; index++)
    for (const revision of [1, undefined]) set(`argocd/brief-${index}`, revision);
  expect(shape(feed)).toEqual([[true, true, 1]]);
});

test("however slowly it reads, a reader ends with exactly the apps that it may see", () => {
  const namespace = fc.constantFrom("argocd", "team");
  const step = fc.oneof(
    fc.record({
      namespace,
      index: fc.constantFrom(0, 1, 599, 600),
      revision: fc.option(fc.nat(), { nil: undefined }),
    }),
    fc.constant("read"),
    fc.uniqueArray(namespace),
  );
  const property = fc.property(fc.array(step, { maxLength: 30 }), (steps) => {
    const { apps, feed, set } = setUp(600);
    const seen = new Map();
    let visible = new Set(["argocd"]);
    let events = feed.events();
    const read = () => {
      const { value, done } = events.next();
      if (done) events = feed.events();
      if (value?.reset) seen.clear();
      for (const summary of value?.changed ?? [])
        seen.set(`${summary.namespace}/${summary.name}`, summary.revision);
      for (const key of value?.removed ?? []) seen.delete(key);
      return done;
    };
    for (const one of steps) {
      if (one === "read") read();
      else if (Array.isArray(one)) {
        visible = new Set(one);
        feed.show(visible);
      } else set(`${one.namespace}/app-${one.index}`, one.revision);
    }
    for (let rounds = 0; rounds < 2; ) if (read()) rounds++;
    const expected = [...apps].filter(([, { summary }]) => visible.has(summary.namespace));
    return (
      seen.size === expected.length &&
      expected.every(([key, { summary }]) => seen.get(key) === summary.revision)
    );
  });
  fc.assert(property, { seed: 8, numRuns: 200 });
});
