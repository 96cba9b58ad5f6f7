import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { FLEET_BUCKET } from "@flotilla/ownership";
import {
  appPlanSubject,
  clusterSubject,
  encodeRepoFrame,
  explainSubject,
  FLEET_COMMAND_SUBJECT,
  REPO_REFS_SUBJECT,
  REPO_ROLL_CALL_SUBJECT,
  REPO_SUBJECT,
  repoReplicaSubject,
  SETS_SHADOW_SUBJECT,
  shadowSubject,
} from "@flotilla/proto";
import {
  Bucket,
  Bus,
  busFlags,
  createLogger,
  createRepoClient,
  describeError,
  parseFlags,
  systemClock,
} from "@flotilla/runtime";
import { connect } from "nats";
import { expect, test } from "vitest";
import { CHART, releaseIn } from "../../support/chart.ts";
import { closeAfterTest, startNats, waitFor, worldForFile } from "../../support/index.ts";
import { LocalPods } from "./pods.ts";

const WORKLOADS = { coordinator: "Deployment", shard: "StatefulSet", "repo-server": "Deployment" };
const LEASE = "abc.lease.one-1";
const PLAN = "abc.plan";
const context = { clock: systemClock, log: createLogger("test", "silent") };
const bytes = (text) => Buffer.from(text);
const within = { timeoutMs: 30_000 };

const world = await worldForFile({ clusters: 0 });
const { objects, namespace } = world;
const pods = new LocalPods(world);
await releaseIn(world)("install", CHART);
const statefulSet = await objects.get("StatefulSet", namespace, "flotilla-nats");
const servers = await Promise.all([0, 1, 2].map((index) => pods.start(statefulSet, index)));

/** The variables that the chart gives a role's pod. */
async function environment(role) {
  const { spec } = await objects.get(WORKLOADS[role], namespace, `flotilla-${role}`);
  return pods.environmentOf(role, spec.template.spec.containers[0]);
}

async function openBus(role, address, env) {
  const bus = closeAfterTest(
    new Bus(parseFlags(busFlags, ["--nats", address], env), `flotilla-${role}`, context),
  );
  await bus.connected(AbortSignal.timeout(30_000));
  return bus;
}

/** Each role is on another server, so that its messages cross the cluster's routes. */
async function busOf(role) {
  const { address } = servers[Object.keys(WORKLOADS).indexOf(role)];
  return openBus(role, `nats://${address}`, await environment(role));
}

const refusalOf = (attempt) => attempt.then(() => "it was allowed", describeError);

test("a repo-server's write to a lease or to the plan is refused, and so is a shard's to the plan", async () => {
  const [coordinator, shard, repoServer] = await Promise.all(Object.keys(WORKLOADS).map(busOf));
  const [ofCoordinator, ofShard] = [coordinator, shard].map((bus) => new Bucket(bus, FLEET_BUCKET));
  const lease = await waitFor("the store", () => ofShard.compareAndSet(LEASE, bytes("lease"), 0));
  const plan = await ofCoordinator.compareAndSet(PLAN, bytes("plan"), 0);

  for (const key of [LEASE, PLAN]) {
    const subject = `$KV.flotilla.${key}`;
    await repoServer.use(async (connection) => connection.publish(subject, bytes("forged")));
    await waitFor(`the refusal of ${key}`, () => repoServer.problem()?.endsWith(`to publish to ${subject}`));
  }
  expect(await refusalOf(ofShard.compareAndSet(PLAN, bytes("forged"), plan))).toMatch(/lacks the permission/);
  expect(await refusalOf(ofShard.remove(">"))).toMatch(/lacks the permission/);
  expect(await ofShard.get(LEASE)).toMatchObject({ revision: lease });
  expect(await ofShard.get(PLAN)).toMatchObject({ revision: plan });
  await ofCoordinator.remove(">");
  expect(await ofCoordinator.keys(">")).toEqual([]);
});

test.each([
  ["publish", "$JS.API.STREAM.PURGE.KV_flotilla"],
  ["publish", "$JS.API.STREAM.CREATE.other"],
  ["publish", "$JS.API.STREAM.MSG.GET.KV_flotilla"],
  ["publish", "$JS.API.CONSUMER.CREATE.KV_flotilla"],
  ["publish", `flotilla.stored.${LEASE}`],
  ["publish", "_INBOX.flotilla-shard.store.mux.token"],
  ["publish", FLEET_COMMAND_SUBJECT],
  ["publish", explainSubject("one")],
  ["publish", REPO_SUBJECT],
  ["subscribe", ">"],
  ["subscribe", "_INBOX.*.*"],
  ["subscribe", "_INBOX.flotilla-shard.>"],
  ["subscribe", "flotilla.stored.>"],
  ["subscribe", "$KV.flotilla.>"],
  ["subscribe", FLEET_COMMAND_SUBJECT],
])("a repo-server may not %s to %s", async (operation, subject) => {
  const bus = await busOf("repo-server");
  if (operation === "publish") bus.publish(subject, bytes("{}"));
  else bus.subscribe(subject, () => {});
  expect(await waitFor("a refusal", () => bus.problem())).toContain(
    `permission to ${operation} to ${subject}`,
  );
});

test("a repo-server gains no right to a subject by sending itself a request with that reply subject", async () => {
  const bus = await busOf("repo-server");
  const reply = `$KV.flotilla.${PLAN}`;
  bus.subscribe(REPO_REFS_SUBJECT, ({ respond }) => respond(bytes("forged")));
  await bus.use(async (connection) => connection.publish(REPO_REFS_SUBJECT, bytes(""), { reply }));
  expect(await waitFor("a refusal", () => bus.problem())).toContain(`to publish to ${reply}`);
});

const REPO_CALLS = [REPO_SUBJECT, REPO_ROLL_CALL_SUBJECT, repoReplicaSubject("a-b")];
const cluster = (topic) => clusterSubject("https://example.com:6443", topic);

test.each([
  ["shard", "repo-server", REPO_CALLS],
  ["coordinator", "repo-server", REPO_CALLS],
  ["coordinator", "coordinator", [FLEET_COMMAND_SUBJECT, SETS_SHADOW_SUBJECT]],
  [
    "coordinator",
    "shard",
    [explainSubject("a"), shadowSubject("a"), appPlanSubject("a"), cluster("events"), cluster("facts")],
  ],
])("a %s can make each of its calls to a %s", async (from, to, subjects) => {
  const [caller, server] = [await busOf(from), await busOf(to)];
  for (const subject of subjects) {
    server.subscribe(subject, ({ respond }) => respond(bytes(subject)));
    const { data } = await waitFor(subject, () => caller.request(subject, bytes(""), within));
    expect(Buffer.from(data).toString()).toBe(subject);
  }
  expect([caller.problem(), server.problem()]).toEqual([undefined, undefined]);
});

test("no server accepts the shared token, and a repo-server's pod has neither it nor another role's password", async () => {
  const [coordinator, shard, repoServer] = await Promise.all(Object.keys(WORKLOADS).map(environment));
  const token = shard.FLOTILLA_NATS_TOKEN;
  await expect(connect({ servers: servers[0].address, token })).rejects.toThrow(/Authorization Violation/);
  for (const secret of [token, shard.FLOTILLA_NATS_PASSWORD, coordinator.FLOTILLA_NATS_PASSWORD])
    expect(JSON.stringify(repoServer)).not.toContain(secret);
});

test("on a NATS of one's own, a missing permission is named at once, and mending it needs no restart", async () => {
  const permissions = await readFile(join(CHART, "nats-permissions.conf"), "utf8");
  const users = Object.keys(WORKLOADS).map(
    (role) =>
      `{ user: ${role}, password: secret, permissions: $FLOTILLA_${role.toUpperCase().replace("-", "_")} }`,
  );
  const incomplete = permissions.replaceAll(`"${REPO_SUBJECT}"`, '"typo"');
  const nats = closeAfterTest(
    await startNats({ config: `${incomplete}\nauthorization { users: [${users}] }` }),
  );
  const open = (role) =>
    openBus(role, nats.url, { FLOTILLA_NATS_USER: role, FLOTILLA_NATS_PASSWORD: "secret" });
  const [shard, repoServer] = [await open("shard"), await open("repo-server")];
  repoServer.subscribe(REPO_SUBJECT, ({ respond }) => respond(bytes("yes")), { queue: "group" });
  await expect(shard.request(REPO_SUBJECT, bytes(""), within)).rejects.toMatchObject({
    code: "forbidden",
    message: `this service's NATS user lacks the permission to publish to ${REPO_SUBJECT}`,
  });
  expect(await waitFor("a refusal", () => repoServer.problem())).toContain(`to subscribe to ${REPO_SUBJECT}`);

  const file = join(nats.folder, "nats.conf");
  await writeFile(file, (await readFile(file, "utf8")).replaceAll('"typo"', `"${REPO_SUBJECT}"`));
  process.kill(nats.pid, "SIGHUP");
  await waitFor("an answer", () => shard.request(REPO_SUBJECT, bytes(""), within));
});

test("a shard sends nothing to a repo-server whose name is no single token of a subject", async () => {
  const [shard, repoServer] = [await busOf("shard"), await busOf("repo-server")];
  const replica = "a 0\r\n\r\nPING\r\nPUB b";
  const answer = encodeRepoFrame({ state: "pending", replica, call: 1 });
  repoServer.subscribe(REPO_SUBJECT, ({ respond }) => respond(answer));
  await waitFor("the subscription", () => shard.request(REPO_SUBJECT, bytes(""), within));
  const client = createRepoClient({ bus: shard, clock: systemClock, unavailableMs: 1 });
  const call = client.resolveRevision({ maxRefAgeMs: 0 }, AbortSignal.timeout(30_000));
  expect(await refusalOf(call)).toMatch(/malformed name/);
  expect(await refusalOf(shard.request(replica, bytes(""), within))).toMatch(/white space/);
  expect(shard.problem()).toBeUndefined();
});
