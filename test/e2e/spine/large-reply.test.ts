import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { configMap, worldForTest } from "../../support/index.ts";

test("an app whose manifests are larger than a NATS message deploys whole", async () => {
  const world = await worldForTest();
  const maps = Array.from({ length: 12 }, (_, index) =>
    configMap(`big-${index}`, { blob: randomBytes(150_000).toString("base64") }),
  );
  await world.repo.commit({ "big/all.yaml": maps });
  await world.apps.create("big");
  await world.flotilla.startFleet();
  await world.apps.waitFor("big", { sync: "Synced", phase: "Succeeded" });
  for (const { metadata, data } of maps) {
    const live = await world.objects.get("ConfigMap", world.cluster.namespace, metadata.name);
    expect(live.data.blob === data.blob, `${metadata.name} is whole`).toBe(true);
  }
});
