import { expect, test } from "vitest";
import { configMaps, deployed } from "./stage.ts";

const MIGRATE = { id: "Job/migrate", hook: "PreSync" };

test("one schema timeout that many updates share does not fail the attempt", async () => {
  const items = configMaps(8);
  const world = await deployed({ apps: [{ name: "web", items }] });
  await world.run(1, {
    do: "commit",
    app: "web",
    put: [...items.map((item) => ({ ...item, value: 2 })), MIGRATE],
  });
  await world.run(1.5, { do: "outage", of: "schemas", forMs: 2_000 });
  expect(world.status("web").operationState.message).toMatch(/OpenAPI schema/);

  await world.run(20);
  const { phase, retryCount } = world.status("web").operationState;
  expect([phase, retryCount]).toEqual(["Succeeded", undefined]);
});

test("a termination waits for a fresh view, and then stops the running hook", async () => {
  const world = await deployed({
    apps: [{ name: "web", items: [...configMaps(1), { ...MIGRATE, takesMs: 600_000 }] }],
  });
  await world.run(5, { do: "breakWatch", kind: "ConfigMap", forMs: 30_000 });
  await world.run(5, { do: "terminate", app: "web" });
  expect(world.status("web").operationState.phase).toBe("Terminating");

  await world.run(40);
  expect(world.status("web").operationState).toMatchObject({
    phase: "Failed",
    message: "Operation terminated",
  });
  expect(world.uid(MIGRATE.id)).toBeUndefined();
});

test("a stale kind brings a warning within seconds, and Unknown only after the grace", async () => {
  const world = await deployed({ apps: [{ name: "web", items: configMaps(1) }] });
  await world.run(3, { do: "breakWatch", kind: "ConfigMap", forMs: 30_000 });
  expect(world.condition("web", "StaleCacheWarning")).toMatch(/^The live state is stale/);
  expect(world.status("web").sync.status).toBe("Synced");
  await world.run(15);
  expect(world.status("web").sync.status).toBe("Unknown");
  await world.run(30);
  expect(world.status("web").conditions).toBeUndefined();
});
