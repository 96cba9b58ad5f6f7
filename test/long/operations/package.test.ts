import { readdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import {
  cacheFolder,
  freePort,
  output,
  productRoot,
  Service,
  scratchFolder,
  waitFor,
  worldForTest,
} from "../../support/index.ts";

const npm = (cwd, ...args) => output("npm", args, { cwd, timeoutMs: 600_000 });

async function packed() {
  const folder = scratchFolder("pack");
  await npm(productRoot(), "pack", "--pack-destination", folder);
  return join(folder, readdirSync(folder)[0]);
}

const gitUrl = () => `git+${pathToFileURL(productRoot())}`;

test.for([
  ["npm pack", packed, []],
  ["the last commit's git URL", gitUrl, []],
  ["npm pack, globally", packed, ["--global"]],
  ["the git URL, globally", gitUrl, ["--global", "--install-links"]],
])("installed from %s, flotilla runs the fleet and serves the dashboard", async ([, source, flags]) => {
  const world = await worldForTest({ clusters: 0 });
  const folder = scratchFolder("installed");
  writeFileSync(join(folder, "package.json"), "{}");
  await npm(folder, "install", "--prefix", folder, ...flags, await source());
  const command = join(folder, flags.includes("--global") ? "bin" : "node_modules/.bin", "flotilla");
  expect(readdirSync(join(realpathSync(command), "../../libs/cloud/dist"))).toEqual(
    expect.arrayContaining(["aws.worker.mjs", "azure.worker.mjs", "google.worker.mjs"]),
  );
  expect(readFileSync(join(realpathSync(command), "../../NOTICE"), "utf8")).toContain("\nreact-dom ");

  const port = await freePort();
  const args = ["up", "--port", `${port}`];
  const env = { FLOTILLA_CACHE_DIR: cacheFolder() };
  const up = world.adopt(new Service({ name: "up", scheme: "http", port, folder, command, args, env }));
  await up.start();
  await waitFor(
    "the sample apps",
    async () => {
      const { items } = await up.json("/api/v1/apps");
      return items.length > 0 && items.every(({ sync, health }) => sync === "Synced" && health === "Healthy");
    },
    { timeoutMs: 240_000 },
  );
  const [script] = /\/assets\/[^"]+\.js/.exec(await (await up.fetch("/")).text());
  expect(await (await up.fetch(script)).text()).toContain("Queue depth");
  await up.stop();
});
