import { join } from "node:path";
import { expect, test } from "vitest";
import { CHART, releaseIn } from "../../support/chart.ts";
import { buildCommit, RELEASED_COMMIT, waitFor, worldForTest } from "../../support/index.ts";
import { heldPrune } from "../upgrade/pending-work.ts";
import { Commits, inSeconds, PATIENCE } from "./commits.ts";
import { FOR_KUBELET, Kubelet } from "./kubelet.ts";
import { RELEASED_TAG } from "./process-launcher.ts";

const RELEASED_CHART = join(await buildCommit(RELEASED_COMMIT), "charts/flotilla");
/** Only the pauses between two pods of a rolling update are shortened. */
const QUICKLY = [
  "--post-renderer",
  "sed",
  "--post-renderer-args",
  "s/minReadySeconds: .*/minReadySeconds: 3/",
];
const DRAINED = "flotilla-shard-1";

const serversOf = (pod) => pod.spec.containers[0].env.filter(({ name }) => name.startsWith("ROUTE_")).length;
const isReleased = (pod) => !pod.metadata.labels["flotilla/nats-users"];

async function hasRolledOut({ objects, namespace }) {
  const lists = await Promise.all(["StatefulSet", "Deployment"].map((kind) => objects.list(kind, namespace)));
  const pods = await objects.list("Pod", namespace);
  return (
    pods.every(({ metadata }) => !metadata.deletionTimestamp) &&
    lists
      .flat()
      .every(
        ({ metadata, spec, status }) =>
          status.observedGeneration === metadata.generation &&
          [status.replicas, status.updatedReplicas, status.readyReplicas].every(
            (count) => count === spec.replicas,
          ),
      )
  );
}

test.each([
  { name: "one server becomes three", before: [], after: [], stores: 2, isHeldBack: true },
  {
    name: "three servers stay three",
    before: ["--set", "nats.replicas=3"],
    after: [],
    stores: 1,
    isHeldBack: true,
  },
  { name: "one server stays one", before: [], after: ["--reuse-values"], stores: 2, isHeldBack: false },
])("$name: a running fleet upgrades and rolls back", async ({ name, before, after, stores, isHeldBack }) => {
  const world = await worldForTest({ clusters: 2 });
  const { objects, namespace } = world;
  const run = releaseIn(world);
  const secondStores = [];
  /** Released shards and coordinators that were running when a server started that refuses their token. */
  const cutOff = [];
  const kubelet = new Kubelet(world, (pod) => {
    if (pod.spec.containers[0].name !== "nats") return;
    for (const writer of [...kubelet.running("shard"), ...kubelet.running("coordinator")])
      if (!isReleased(pod) && isReleased(writer.pod)) cutOff.push(writer.service.name);
    // One server of an old cluster may outlive the others, but it takes two to hold a store.
    const rivals = kubelet.running("nats").filter((other) => serversOf(other.pod) !== serversOf(pod));
    if (rivals.some((rival) => rivals.length > serversOf(rival.pod) / 2))
      secondStores.push(pod.metadata.name);
  });
  const api = async (path, method = "GET") => {
    const { service } = kubelet.running("coordinator").at(-1);
    return service.json(`/api/v1/${path}`, {
      method,
      headers: { authorization: `Bearer ${world.plane.token}` },
    });
  };
  const generation = async () =>
    Number((await objects.get("ConfigMap", namespace, "flotilla-fleet")).data.generation);
  /** Commits still land on the old leases, so a rollout can end before a coordinator leads the new store. */
  const expectGeneration = async (wanted) => {
    await waitFor(`generation ${wanted}`, async () => (await generation()) >= wanted, PATIENCE);
    expect(await generation()).toBe(wanted);
  };
  const commits = new Commits(world);
  const rollOut = async (step, ...command) => {
    await run(...command);
    const worstMs = await commits.landUntil(step, () => {
      expect(kubelet.failures).toEqual([]);
      return hasRolledOut(world);
    });
    console.log(
      `${name}: the slowest commit of the ${step} took ${inSeconds(Math.max(worstMs, await commits.land()))}`,
    );
    expect(secondStores).toEqual([]);
  };

  await commits.createApps();
  await run(
    "install",
    RELEASED_CHART,
    ...before,
    ...FOR_KUBELET,
    ...QUICKLY,
    "--set",
    `image.tag=${RELEASED_TAG}`,
  );
  await waitFor("the released fleet", () => hasRolledOut(world), PATIENCE);
  const prune = await heldPrune(world, "held");
  await waitFor("a drain", () => api(`fleet/shards/${DRAINED}/drain`, "POST").then(() => true));
  expect(await generation()).toBe(1);

  await rollOut("upgrade", "upgrade", CHART, ...after, ...FOR_KUBELET, ...QUICKLY, "--set", "image.tag=new");
  await expectGeneration(stores);
  await prune.assertWaiting();
  expect(kubelet.runs.filter(({ pod, service }) => service.running && isReleased(pod))).toMatchObject([
    { service: { name: expect.stringContaining("redis") } },
  ]);
  if (isHeldBack) {
    const drained = await waitFor(
      "the drained shard in the current store",
      async () => {
        const fleet = await api("fleet");
        return fleet.generation === stores && fleet.shards.find(({ id }) => id === DRAINED);
      },
      PATIENCE,
    );
    expect(drained).toMatchObject({ state: "drained", clusters: [] });
    expect(cutOff).toEqual([]);
  }

  await rollOut("rollback", "rollback", "1");
  await expectGeneration(2 * stores - 1);
  await prune.assertWaiting();
  for (const { service } of kubelet.runs)
    expect(service.logs(), service.name).not.toMatch(/lacks the permission/);
});
