import { mkdir, readdir, rm, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { output, scratchFolder, waitFor, worldForTest } from "../../support/index.ts";

/** Waits until the service is not ready for this reason. It must stay alive, or Kubernetes would restart it. */
async function expectNotReady(service, cause) {
  await waitFor(`${service.name} to say ${cause}`, async () => {
    const response = await service.fetch("/readyz");
    const text = await response.text();
    if (response.status !== 503 || !cause.test(text)) throw new Error(`${response.status}: ${text}`);
    return true;
  });
  expect((await service.fetch("/healthz")).status).toBe(200);
}

test("a shard and a coordinator are not ready while they cannot list a kind, and name it", async () => {
  const world = await worldForTest({ clusters: 0 });
  const hub = await world.faultProxy();
  const refuse = (resource, status = 403) => hub.refuse(status, { resource });
  const [secrets, apps, sets] = ["secrets", "applications", "applicationsets"].map((kind) => refuse(kind));
  const kubeconfig = await world.kubeconfigFor(hub.access);
  const services = await Promise.all(
    ["shard", "coordinator"].map((role) => world.flotilla.start(role, { kubeconfig })),
  );
  const [shard, coordinator] = services;

  for (const service of services) await expectNotReady(service, /cannot read Secret from the hub: .*403/);
  secrets.clear();
  for (const service of services)
    await expectNotReady(service, /cannot read Application\.argoproj\.io .*403/);
  apps.clear();
  await shard.ready();
  await expectNotReady(coordinator, /^cannot read ApplicationSet\.argoproj\.io .*403.*\n$/);
  sets.clear();
  await coordinator.ready();

  await world.nats.kill();
  for (const service of services) await expectNotReady(service, /NATS/);
});

test("a repo-server is not ready without a usable git or a folder to write to, and says which", async () => {
  const world = await worldForTest({ clusters: 0 });
  const [tools, work] = [scratchFolder("tools"), scratchFolder("work")];
  const pathOf = async (name) => (await output("sh", ["-c", `command -v ${name}`])).trim();
  await symlink(process.execPath, join(tools, "node"));
  await symlink(await pathOf("readlink"), join(tools, "readlink"));
  const server = await world.flotilla.start("repo-server", {
    args: ["--work-dir", work],
    env: { PATH: tools },
  });
  await expectNotReady(server, /cannot use git: .*not/);

  const own = join(work, (await readdir(work))[0]);
  await rm(own, { recursive: true });
  await writeFile(own, "a file where the folder was");
  await writeFile(join(tools, "git"), "#!/bin/sh\necho git version 2.30.2\n", { mode: 0o700 });
  await expectNotReady(server, /cannot write to .*--work-dir.*\ncannot use git: 2\.31 or later is needed/);

  await Promise.all([rm(own), rm(join(tools, "git"))]);
  await Promise.all([mkdir(own, { recursive: true }), symlink(await pathOf("git"), join(tools, "git"))]);
  await server.ready();
});

test("a shard without a cluster is ready without having read any Application", async () => {
  const world = await worldForTest({ clusters: 0 });
  await world.apps.create("elsewhere", { cluster: { server: "https://127.0.0.1:1", namespace: "none" } });
  const hub = await world.faultProxy();
  const shard = await world.flotilla.start("shard", { kubeconfig: await world.kubeconfigFor(hub.access) });
  await shard.ready();
  const reads = hub.seen({ resource: "applications" });
  expect(new Set(reads.map(({ query }) => query.get("fieldSelector")))).toEqual(
    new Set(["metadata.name=flotilla-probe"]),
  );
});
