import { describe, expect, it } from "vitest";
import { sharedData, waitFor, worldForTest } from "../support/index.ts";
import { filesIn } from "../support/scenario.ts";

const examples = sharedData("example-apps");
const APPS = ["sync-waves", "pre-post-sync"];
const KINDS = ["Job", "Service", "ReplicaSet", "Deployment"];
const stable = (name) => name.replace(/[0-9a-f]{7}-presync-\d+$/, "<generated>");

/** The app's objects in the order in which etcd created them. */
async function recordCreations(world, namespace) {
  const created = [];
  for (const kind of KINDS) {
    const watched = await world.objects.typeOf(kind);
    const since = (await world.objects.client.list(watched, { namespace })).resourceVersion;
    const follow = async () => {
      const options = {
        namespace,
        resourceVersion: since,
        signal: world.objects.signal,
        durationMs: 600_000,
      };
      for await (const { type, object } of world.objects.client.watch(watched, options)) {
        const { name, resourceVersion, ownerReferences } = object.metadata;
        if (type === "ADDED" && !ownerReferences)
          created.push({ at: Number(resourceVersion), what: `${kind}/${stable(name)}` });
      }
    };
    // A watch that fails early shows up in the order.
    follow().catch((error) => created.push({ at: 0, what: `${error}` }));
  }
  return () => created.toSorted((a, b) => a.at - b.at).map(({ what }) => what);
}

async function deployWith(start) {
  const world = await worldForTest({ clusters: APPS.length });
  await world.repo.commit(filesIn(examples));
  const creations = await Promise.all(
    world.clusters.map(({ namespace }) => recordCreations(world, namespace)),
  );
  await start(world);
  const deploy = async (name, index) => {
    await world.apps.create(name, { cluster: world.clusters[index] });
    const { status } = await world.apps.waitFor(
      name,
      { sync: "Synced", health: "Healthy", phase: "Succeeded" },
      { timeoutMs: 400_000 },
    );
    const { message, syncResult } = status.operationState;
    await waitFor("the watches", () => creations[index]().length >= syncResult.resources.length);
    const results = syncResult.resources.map(({ name, namespace: _, message: __, ...rest }) => ({
      ...rest,
      name: stable(name),
    }));
    return { order: creations[index](), message, results };
  };
  return Promise.all(APPS.map(deploy));
}

describe.skipIf(!examples)("the example apps with hooks and waves", () => {
  it("are created in Argo CD's order, with its results", async () => {
    const [argo, flotilla] = await Promise.all([
      deployWith((world) => world.argo.applicationController()),
      deployWith((world) => world.flotilla.startFleet()),
    ]);
    expect(argo.map(({ order }) => order.length)).toEqual([7, 4]);
    expect(flotilla).toEqual(argo);
  });
});
