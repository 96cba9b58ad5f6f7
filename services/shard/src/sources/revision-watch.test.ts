import { ArgoAnnotation } from "@flotilla/proto";
import { childScope, FakeClock, Listeners } from "@flotilla/runtime";
import { expect, test } from "vitest";
import { RevisionWatch } from "./revision-watch.ts";

const PERIOD_MS = 120_000;

function setUp() {
  const clock = new FakeClock();
  const changes = new Listeners();
  const hub = {
    settings: { reconciliationMs: PERIOD_MS, reconciliationJitterMs: 0 },
    onChange: (listener) => changes.add(listener),
  };
  const git = { lookups: [], answer: () => ({ revision: "r1", renderer: "build" }) };
  const renderer = {
    async resolve(source, project) {
      git.lookups.push(`${project} ${source.repoURL} ${source.targetRevision}`);
      return git.answer(source);
    },
  };
  const watch = new RevisionWatch({ hub, renderer, clock, log: { debug() {} }, signal: childScope().signal });
  const woken = [];
  const add = (name, sources = [{ repoURL: "a", targetRevision: "main" }], project = "default") => {
    const rendered = { renderer: "build", pinned: { sources, revisions: sources.map(() => "r1") } };
    const state = { rendered, settled: true, currentAtMs: clock.nowMs() };
    const demand = (sinceMs) => Object.assign(state, { currentAtMs: sinceMs });
    const follower = {
      app: { metadata: {}, spec: { project } },
      slots: { latest: { state, demand } },
      wake: () => woken.push(name),
    };
    watch.follow(follower);
    return follower;
  };
  return { clock, hub, changes, git, watch, woken, add };
}

test("one lookup answers for all the apps of a branch and project, and wakes none", async () => {
  const { clock, git, watch, woken, add } = setUp();
  const apps = Array.from({ length: 100 }, (_, index) => add(`app-${index}`));
  add("tagged", [{ repoURL: "a", targetRevision: "v1" }]);
  add("other", undefined, "team");
  await clock.advance(PERIOD_MS);
  expect(git.lookups).toEqual(["default a main", "default a v1", "team a main"]);
  expect(woken).toEqual([]);
  expect(clock.nowMs() - watch.currentAtMs(apps[0])).toBe(10_000);
});

test.each([
  ["a commit", ({ git }) => Object.assign(git, { answer: () => ({ revision: "r2", renderer: "build" }) })],
  [
    "a new renderer",
    ({ git }) => Object.assign(git, { answer: () => ({ revision: "r1", renderer: "next" }) }),
  ],
  ["an older repo-server", ({ git }) => Object.assign(git, { answer: () => ({ revision: "r1" }) })],
  ["a failed lookup", ({ git }) => Object.assign(git, { answer: () => Promise.reject(new Error("down")) })],
  ["new credentials", ({ changes }) => changes.emit("repositories")],
  ["a new kind in the cluster", ({ watch }, app) => watch.outdate(app)],
  [
    "other paths to watch",
    ({ watch }, app) => {
      app.app.metadata.annotations = { [ArgoAnnotation.manifestGeneratePaths]: "." };
      watch.follow(app);
    },
  ],
])("%s makes the app look for itself", async (_, change) => {
  const world = setUp();
  const app = world.add("web");
  await world.clock.advance(1_000);
  change(world, app);
  await world.clock.advance(PERIOD_MS);
  expect(world.woken).toEqual(["web"]);
});

test("a change of settings costs one render, and a new period applies at once", async () => {
  const { clock, hub, changes, git, woken, add } = setUp();
  add("web");
  await clock.advance(1_000);
  hub.settings = { ...hub.settings, reconciliationMs: 5_000 };
  changes.emit("settings");
  await clock.advance(20_000);
  expect([woken, git.lookups.length]).toEqual([["web"], 4]);
});

test("an app is as fresh as the repository that was heard from longest ago", async () => {
  const { clock, git, watch, add } = setUp();
  const app = add("web", [{ repoURL: "a" }, { repoURL: "hung" }]);
  const { answer } = git;
  git.answer = ({ repoURL }) => (repoURL === "hung" ? new Promise(() => {}) : answer());
  await clock.advance(PERIOD_MS);
  expect(clock.nowMs() - watch.currentAtMs(app)).toBe(PERIOD_MS);
});

test("a repository without apps is not looked up, nor is any with polling off", async () => {
  const { clock, hub, changes, git, watch, add } = setUp();
  watch.forget(add("gone"));
  await clock.advance(PERIOD_MS);
  add("web");
  hub.settings = { ...hub.settings, reconciliationMs: 0 };
  changes.emit("settings");
  await clock.advance(PERIOD_MS * 10);
  expect(git.lookups).toEqual([]);
});
