import { cp, readFile } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "vitest";
import { type World, waitFor } from "../../support/index.ts";

const NAME = "guestbook-ui";

async function kindsInTree(world: World): Promise<string[]> {
  const nodes = (await world.tree("guestbook"))?.nodes ?? [];
  return nodes.filter(({ uid }) => uid).map(({ kind }) => kind);
}

/** Deploys the guestbook example from `folder`, changes it, edits it by hand, and removes a manifest. */
export async function liveTheGuestbooksLife(world: World, folder: string): Promise<void> {
  const { apps, repo, objects } = world;
  const { namespace } = world.cluster;
  const replicas = async (): Promise<unknown> =>
    (await objects.get<{ spec: { replicas: number } }>("Deployment", namespace, NAME)).spec.replicas;
  const deployed = async (revision: string): Promise<void> => {
    await apps.requestRefresh("guestbook");
    await apps.waitFor("guestbook", { sync: "Synced", health: "Healthy", phase: "Succeeded", revision });
  };

  await cp(folder, join(repo.folder, "guestbook"), { recursive: true });
  const first = await repo.commit();
  await apps.create("guestbook");
  await world.flotilla.startFleet();
  await deployed(first);
  expect(await replicas()).toBe(1);

  const file = `guestbook/${NAME}-deployment.yaml`;
  const manifest = await readFile(join(repo.folder, file), "utf8");
  await deployed(await repo.commit({ [file]: manifest.replace("replicas: 1", "replicas: 3") }));
  expect(await replicas()).toBe(3);

  await objects.patch("Deployment", namespace, NAME, { spec: { replicas: 5 } });
  await waitFor("the hand edit to be reverted", async () => (await replicas()) === 3);

  expect(await objects.find("Service", namespace, NAME)).toBeDefined();
  await deployed(await repo.commit({ [`guestbook/${NAME}-svc.yaml`]: null }));
  expect(await objects.find("Service", namespace, NAME)).toBeUndefined();

  await waitFor(
    "the tree to show what runs",
    async () =>
      expect((await kindsInTree(world)).sort()).toEqual(["Deployment", "Pod", "Pod", "Pod", "ReplicaSet"]) ??
      true,
  );
  const nodes = (await world.tree("guestbook"))?.nodes ?? [];
  const parents = Object.fromEntries(nodes.map(({ kind, parentRefs }) => [kind, parentRefs?.[0]?.kind]));
  expect(parents).toEqual({ Deployment: undefined, ReplicaSet: "Deployment", Pod: "ReplicaSet" });
}
