import { FLEET_COMMAND_SUBJECT, REPO_REFS_SUBJECT, REPO_SUBJECT } from "@flotilla/proto";
import { Bus, busFlags, createLogger, parseFlags, systemClock } from "@flotilla/runtime";
import { afterEach, describe, expect, test } from "vitest";
import {
  closeAfterTest,
  configMap,
  freePort,
  runFlotilla,
  secretManifest,
  waitFor,
  worldForFile,
} from "../../support/index.ts";

describe("a bad flag ends the command with its cause", () => {
  test.for([
    [["shard", "--id", "a", "--nast", "x"], /unknown flag --nast; did you mean --nats/],
    [["coordinator", "--listen", "nowhere"], /--listen: expected HOST:PORT/],
    [["repo-server", "--redis"], /--redis needs a value/],
    [["up", "--shards", "0"], /--shards: expected a whole number from 1/],
  ])("%j", async ([args, cause]) => {
    expect(await runFlotilla(args)).toMatchObject({ code: 2, stderr: expect.stringMatching(cause) });
  });
});

const world = await worldForFile();
const { apps, repo, objects } = world;
const { namespace } = world.cluster;
const names = ["neighbour", "unreachable", "moved", "broken"];

await repo.commit(
  Object.fromEntries(names.map((name) => [`${name}/app.yaml`, [configMap(name), configMap(`${name}-2`)]])),
);
for (const name of names) await apps.create(name);
const { coordinator, repoServer } = await world.flotilla.startFleet();
for (const name of names) await apps.waitFor(name, { sync: "Synced", phase: "Succeeded" });

const uids = async () =>
  (await objects.list("ConfigMap", namespace))
    .filter(({ metadata }) => metadata.name !== "kube-root-ca.crt")
    .map(({ metadata }) => metadata.uid);
const deployed = await uids();

afterEach(async ({ task }) => {
  if (task.suite) return;
  const revision = await repo.commit({
    "neighbour/app.yaml": [configMap("neighbour", { test: task.name }), configMap("neighbour-2")],
  });
  await apps.requestRefresh("neighbour");
  await apps.waitFor("neighbour", { sync: "Synced", phase: "Succeeded", revision });
  expect(await uids()).toEqual(deployed);
  expect(world.processes.filter(({ running }) => !running)).toEqual([]);
});

test("a malformed cluster Secret is named, with its fault", async () => {
  const fields = { name: "garbled", server: `https://127.0.0.1:${await freePort()}`, config: "{bearerToken" };
  await objects.create(
    secretManifest("cluster", { name: "garbled-secret", namespace: world.namespace }, fields),
  );
  await waitFor("the log to name the Secret", () =>
    coordinator
      .logs()
      .split("\n")
      .some((line) => line.includes("garbled-secret") && /config.*JSON/.test(line)),
  );
  await apps.create("lost", { cluster: { server: fields.server, namespace } });
  await apps.waitFor("lost", { condition: /garbled/ });
});

test("an unreachable repository is named in the app's condition", async () => {
  const repoURL = `http://127.0.0.1:${await freePort()}/gone.git`;
  await apps.patch("unreachable", { spec: { source: { repoURL } } });
  await apps.requestRefresh("unreachable");
  await apps.waitFor("unreachable", {
    sync: "Unknown",
    condition: /^ComparisonError: .*gone\.git.*connect/is,
  });
});

test("a missing path is an error, not an empty app", async () => {
  await repo.commit({ moved: null });
  await apps.requestRefresh("moved");
  await apps.waitFor("moved", {
    sync: "Unknown",
    condition: /^ComparisonError: .*moved.*(not exist|not found|no such)/is,
  });
});

test("broken YAML is named by file and line", async () => {
  await repo.commit({
    "broken/app.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: broken\n data: [\n",
  });
  await apps.requestRefresh("broken");
  await apps.waitFor("broken", { sync: "Unknown", condition: /^ComparisonError: .*app\.yaml:\d+/s });
});

test("a malformed bus message is refused with its cause, by whoever gets it", async () => {
  const settings = parseFlags(busFlags, ["--nats", world.nats.url], {});
  const bus = closeAfterTest(
    new Bus(settings, "test", { clock: systemClock, log: createLogger("test", "silent") }),
  );
  await bus.connected(AbortSignal.timeout(60_000));
  const garbage = Buffer.from("{not json");
  for (const subject of [REPO_SUBJECT, FLEET_COMMAND_SUBJECT]) {
    const { data } = await bus.request(subject, garbage, { timeoutMs: 60_000 });
    expect(Buffer.from(data).toString()).toMatch(/malformed|not JSON/i);
  }
  bus.publish(REPO_REFS_SUBJECT, garbage);
  await waitFor("the log to name the subject", () => repoServer.logs().includes(REPO_SUBJECT));
});
