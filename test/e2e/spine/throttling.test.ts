import { expect, test } from "vitest";
import { deployment, worldForTest } from "../../support/index.ts";

// docs/development.md shows this test.
test("an app deploys once its cluster stops throttling", async () => {
  const world = await worldForTest({ clusters: 0 });
  const proxy = await world.faultProxy();
  await world.addCluster("busy", { via: proxy.access });
  const fault = proxy.refuse(429, { verb: "list" }, { times: 5, retryAfterSeconds: 1 });

  const revision = await world.repo.commit({ "web/app.yaml": deployment("web") });
  await world.apps.create("web");
  await world.flotilla.startFleet();
  await world.apps.waitFor("web", { sync: "Synced", health: "Healthy", revision });
  expect(fault.hits).toBe(5);
});
