import { expect, test } from "vitest";
import { CHART, releaseIn } from "../../support/chart.ts";
import { waitFor, worldForFile } from "../../support/index.ts";
import { Commits, inSeconds, PATIENCE } from "./commits.ts";
import { LocalPods } from "./pods.ts";

/** Longer than a lease, so that the commits also meet whatever happens when one ends. */
const WATCHED_MS = 10_000;
/** How much longer than usual a commit may take. Leases and elections set these times, not the machine's speed. */
const MAX_DELAY_MS = 15_000;

const world = await worldForFile({ clusters: 3 });
const local = new LocalPods(world);
const commits = new Commits(world);
/** By pod name. */
const pods = new Map();

async function start(workload, index) {
  const service = await local.start(workload, index);
  pods.set(service.name, { service, replace: () => start(workload, index) });
}

const named = (component) => [...pods.keys()].filter((name) => name.startsWith(`flotilla-${component}-`));
const fleet = () =>
  pods
    .get("flotilla-coordinator-0")
    .service.json("/api/v1/fleet", { headers: { authorization: `Bearer ${world.plane.token}` } });

async function natsLeaders() {
  const port = await local.portOf("flotilla-nats-0", 8222);
  const report = await (await fetch(`http://127.0.0.1:${port}/jsz?streams=true`)).json();
  return {
    meta: report.meta_cluster.leader,
    store: report.account_details[0].stream_detail[0].cluster.leader,
  };
}

async function coordinator(leads) {
  for (const name of named("coordinator"))
    if (Boolean(await pods.get(name).service.metric("flotilla_coordinator_leader")) === leads) return name;
}

async function isWhole() {
  for (const url of new Set(local.httpProbes)) if (!(await fetch(url)).ok) return false;
  const { shards, clusters } = await fleet();
  return (
    shards.filter(({ state }) => state === "active").length === 3 &&
    clusters.filter(({ state }) => state === "owned").length === 3 &&
    Boolean(await coordinator(true))
  );
}

const VICTIMS = {
  "the leading coordinator": () => coordinator(true),
  "the other coordinator": () => coordinator(false),
  "a shard": async () => (await fleet()).shards.find(({ clusters }) => clusters.length > 0).id,
  "a repo-server": () => "flotilla-repo-server-0",
  Redis: () => "flotilla-redis-0",
  "the NATS server that leads the store": async () => (await natsLeaders()).store,
  "another NATS server, which leads JetStream if it can": async () => {
    const { meta, store } = await natsLeaders();
    return [meta, ...named("nats")].find((name) => name !== store);
  },
};

await releaseIn(world)("install", CHART);
await commits.createApps();
for (const kind of ["StatefulSet", "Deployment"])
  for (const workload of await world.objects.list(kind, world.namespace))
    await Promise.all(Array.from({ length: workload.spec.replicas }, (_, index) => start(workload, index)));

// A frozen process keeps its connections open and answers nothing, as a pod on a lost node does.
test.each(Object.keys(VICTIMS).flatMap((victim) => ["kill", "freeze"].map((fault) => [fault, victim])))(
  "with the default values, commits land after a %s of %s",
  async (fault, victim) => {
    await waitFor("the whole fleet", isWhole, PATIENCE);
    const usualMs = await commits.land();
    const { service, replace } = pods.get(await waitFor(victim, VICTIMS[victim]));
    await service[fault]();
    try {
      const untilMs = performance.now() + WATCHED_MS;
      const worstMs = await commits.landUntil("the end of the fault", () => performance.now() > untilMs);
      console.log(
        `${fault} ${victim}: the slowest commit took ${inSeconds(worstMs)}, against ${inSeconds(usualMs)}`,
      );
      expect(worstMs - usualMs).toBeLessThanOrEqual(MAX_DELAY_MS);
    } finally {
      await service.kill();
      await replace();
    }
  },
);
