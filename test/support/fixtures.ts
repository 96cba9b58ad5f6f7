import { afterAll, beforeEach, onTestFinished } from "vitest";
import { World, type WorldOptions } from "./world.ts";

/** A world for a whole file: await it at the top level. A failed test prints the world's logs. */
export async function worldForFile(options?: WorldOptions): Promise<World> {
  const world = await World.create(options);
  beforeEach(({ onTestFailed }) => onTestFailed(async () => console.error(await world.diagnostics())));
  afterAll(() => world.close());
  return world;
}

/** A world for the running test, which prints the world's logs if it fails. */
export async function worldForTest(options?: WorldOptions): Promise<World> {
  const world = await World.create(options);
  onTestFinished(async ({ task }) => {
    if (task.result?.state === "fail") console.error(await world.diagnostics());
    await world.close();
  });
  return world;
}

/** Closes a server, a proxy or a control plane when the running test ends. */
export function closeAfterTest<T extends { close(): unknown }>(resource: T): T {
  onTestFinished(async () => void (await resource.close()));
  return resource;
}
