import { join } from "node:path";
import { expect, test } from "vitest";
import { CHART, releaseIn } from "../../support/chart.ts";
import { buildCommit, RELEASED_COMMIT, worldForTest } from "../../support/index.ts";

const RELEASED_CHART = join(await buildCommit(RELEASED_COMMIT), "charts/flotilla");
const profile = (chart, name) => ["--values", `${chart}/values-${name}.yaml`];
const both = (name) => [profile(RELEASED_CHART, name), profile(CHART, name)];

test.each([
  ["the default values", [], [], 3],
  ["the profile for a large fleet", ...both("large-fleet"), 3],
  ["the profile for beside Argo CD", ...both("beside-argocd"), 3],
  ["the trial profile", [], profile(CHART, "trial"), 1],
  [
    "the released chart's own profile",
    profile(RELEASED_CHART, "large-fleet"),
    profile(RELEASED_CHART, "large-fleet"),
    3,
  ],
  ["--reset-then-reuse-values", ["--set", "shard.replicas=4"], ["--reset-then-reuse-values"], 3],
  ["--reuse-values, which keeps the old defaults", [], ["--reuse-values"], 1],
])("an upgrade from the released chart with %s keeps its credentials", async (_, before, after, servers) => {
  const world = await worldForTest({ clusters: 0 });
  const { objects, namespace } = world;
  const run = releaseIn(world);
  const secret = async (name) => (await objects.find("Secret", namespace, `flotilla-${name}`))?.data;
  const nats = () => objects.get("StatefulSet", namespace, "flotilla-nats");
  await run("install", RELEASED_CHART, ...before);
  const [credentials, released] = [await secret("credentials"), await nats()];
  expect(Object.keys(credentials)).toHaveLength(3);

  const notes = await run("upgrade", CHART, ...after);
  expect(await nats()).toMatchObject({
    metadata: { uid: released.metadata.uid },
    spec: { replicas: servers },
  });
  expect(notes.includes("NATS has one server")).toBe(servers === 1);
  const passwords = await secret("nats-users");
  expect(new Set(Object.values({ ...credentials, ...passwords })).size).toBe(6);
  await run("upgrade", CHART, ...after);
  expect([await secret("credentials"), await secret("nats-users")]).toEqual([credentials, passwords]);

  await run("rollback", "1");
  expect(await secret("credentials")).toEqual(credentials);
  expect((await nats()).spec).toEqual(released.spec);
  await run("upgrade", CHART, ...after);
  expect(await secret("nats-users")).toEqual(passwords);
});
