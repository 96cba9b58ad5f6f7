import { describe, expect, it } from "vitest";
import { usageOf } from "../../bench/support/usage.ts";
import {
  canLimitMemory,
  configMap,
  MemoryContainer,
  run,
  scratchFolder,
  worldForTest,
} from "../../support/index.ts";

describe.runIf(await canLimitMemory())("a container with a memory limit", () => {
  it("runs a fleet's services, which can be measured, restarted and stopped", async () => {
    const world = await worldForTest();
    const limited = { memoryLimitMiB: 400 };
    const { shard } = await world.flotilla.startFleet({ shard: limited, repoServer: limited });
    await world.repo.commit({ "web/config.yaml": configMap("web") });
    await world.apps.create("web");
    await world.apps.waitFor("web", { sync: "Synced" });
    expect(usageOf(shard.pid).residentMiB).toBeGreaterThan(40);
    expect(shard.cgroupMemory().peakMiB).toBeGreaterThan(20);

    const first = shard.pid;
    await shard.restart();
    expect(shard.pid).not.toBe(first);
    await shard.stop();
    expect(shard.exitStatus).toBe(0);
    expect(shard.cgroupMemory().oomKills).toBe(0);
  });

  it("counts the kill of a program that outgrows it", async () => {
    const container = new MemoryContainer(64, scratchFolder("container"));
    const { command, args } = container.enter(process.execPath, ["-e", "Buffer.alloc(2 ** 28, 1)"]);
    container.reset();
    expect((await run(command, args)).code).toBe(137);
    expect(container.memory()).toEqual({ peakMiB: expect.closeTo(64, 0), oomKills: 1 });
  });
});
