import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseYaml } from "@flotilla/yaml";
import { describe, expect, it } from "vitest";
import { Meter } from "../bench/support/usage.ts";
import { CHART } from "../support/chart.ts";
import { canLimitMemory, closeAfterTest, configMap, waitFor, worldForTest } from "../support/index.ts";
import { connectToRepoServers, echoChart, under } from "../support/sources/index.ts";
import { chartWith, hoard, RUNAWAYS } from "./memory/runaway-charts.ts";

const values = parseYaml(readFileSync(join(CHART, "values.yaml"), "utf8"), "values.yaml");
const CHART_LIMIT_MIB = Number(/^(\d+)Mi$/.exec(values.repoServer.resources.limits.memory)[1]);
const canContain = await canLimitMemory();

const ENDLESS = "{{ range until 99999 }}{{ range until 99999 }}{{ end }}{{ end }}";

async function setUp(files, { limitMiB, isContained }) {
  const world = await worldForTest({ clusters: 0 });
  await world.repo.commit(Object.assign(under("sound", echoChart("sound")), ...files));
  // The budget must hold however many renders may run at once.
  const args = ["--render-parallelism", "32"];
  const limit = isContained
    ? { args, memoryLimitMiB: limitMiB }
    : { args: [...args, "--memory-budget", `${limitMiB}Mi`] };
  const server = await (await world.flotilla.start("repo-server", limit)).ready();
  const meter = closeAfterTest(new Meter(() => [server]));
  const expectWithinLimit = () => {
    const cgroup = isContained ? server.cgroupMemory() : undefined;
    console.log(`peak ${Math.round(meter.peakMiB)} MiB of ${limitMiB}`, cgroup ?? "");
    expect(server.running).toBe(true);
    expect(meter.peakMiB).toBeLessThan(limitMiB);
    if (cgroup) expect(cgroup.oomKills).toBe(0);
  };
  return { server, expectWithinLimit, ...connectToRepoServers(world) };
}

describe.each([
  ["--memory-budget", false],
  ["a container's limit", true],
])("a repo-server under %s", (_, isContained) => {
  it.runIf(canContain || !isContained).each([
    [CHART_LIMIT_MIB, 400, /--max-tool-memory \(1 GiB\); raise that/],
    [512, 150, /that --memory-budget leaves for one render; raise that/],
  ])("of %i MiB refuses six runaway charts and renders the others", async (limitMiB, largeMB, message) => {
    const charts = RUNAWAYS.map((template, index) => chartWith(`runaway-${index}`, template));
    const { server, render, expectWithinLimit } = await setUp(
      [...charts, chartWith("large", hoard(largeMB))],
      {
        limitMiB,
        isContained,
      },
    );
    const failures = Promise.all(
      RUNAWAYS.map((_, index) => render({ path: `runaway-${index}` }).catch((e) => e)),
    );
    await waitFor(
      "the charts to start",
      async () => (await server.metric("flotilla_repo_renders_total")) === 6,
    );
    for (const path of ["sound", "large"]) expect((await render({ path })).manifests).toHaveLength(1);
    for (const failure of await failures)
      expect(failure).toMatchObject({ code: "limit", message: expect.stringMatching(message) });
    expectWithinLimit();
  });
});

it("a repo-server of 384 MiB serves forty directories of 8 MB at once, and again from its cache", async () => {
  const paths = Array.from({ length: 40 }, (_, index) => `app-${index}`);
  const text = "a line of text\n".repeat(13_000);
  const files = paths.flatMap((path) =>
    Array.from({ length: 40 }, (_, index) => ({
      [`${path}/${index}.json`]: JSON.stringify(configMap(`map-${index}`, { text })),
    })),
  );
  const { render, expectWithinLimit } = await setUp(files, { limitMiB: 384, isContained: canContain });
  const count = async (path) => (await render({ path })).manifests.length;
  for (const _ of ["rendered", "cached"])
    expect(await Promise.all(paths.map(count))).toEqual(paths.map(() => 40));
  expectWithinLimit();
});

it("a sound chart renders while endless ones want more shares than the budget has", async () => {
  const paths = Array.from({ length: 4 }, (_, index) => `endless-${index}`);
  const charts = paths.map((path) => chartWith(path, ENDLESS));
  const { server, render, expectWithinLimit } = await setUp(charts, { limitMiB: 800, isContained: false });
  const ended = [];
  for (const path of paths) render({ path }).catch(() => ended.push(path));
  await waitFor(
    "the charts to start",
    async () => (await server.metric("flotilla_repo_renders_total")) === 4,
  );
  expect((await render({ path: "sound" })).manifests).toHaveLength(1);
  expect(ended).toEqual([]);
  expectWithinLimit();
});
