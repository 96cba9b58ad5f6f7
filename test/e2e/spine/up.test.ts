import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import {
  configMap,
  Daemon,
  deployment,
  flotillaCommand,
  freePort,
  isListening,
  output,
  runFlotilla,
  scratchFolder,
  waitFor,
  worldForTest,
} from "../../support/index.ts";

async function startUp(...args) {
  const port = await freePort();
  const up = new Daemon({
    name: "flotilla up",
    command: flotillaCommand(),
    args: ["up", "--port", `${port}`, ...args],
    logFile: join(scratchFolder("up"), "output.log"),
    isReady: async () => up.logs().includes("Ctrl-C stops everything"),
  });
  onTestFinished(async ({ task }) => {
    if (task.result.state === "fail") console.error(up.logs());
    await up.kill();
  });
  await up.start();
  return { up, port, printed: (pattern) => pattern.exec(up.logs())[1] };
}

async function processTable() {
  const lines = (await output("ps", ["-A", "-o", "pid=,ppid=,stat="])).trim().split("\n");
  return lines.map((line) => line.trim().split(/\s+/)).filter(([, , state]) => !state.startsWith("Z"));
}

async function expectNothingLeftAfter(signal, up) {
  const children = (await processTable()).filter(([, parent]) => parent === `${up.pid}`).map(([pid]) => pid);
  expect(children.length).toBeGreaterThanOrEqual(5);
  process.kill(up.pid, signal);
  await up.exited;
  await waitFor(
    "every child to end",
    async () => !(await processTable()).some(([pid]) => children.includes(pid)),
  );
}

test("the sandbox deploys its samples, follows its own advice, survives a shard, and ends on Ctrl-C", async () => {
  const { up, port, printed } = await startUp();
  const kubeconfig = printed(/^Kubeconfig: (.*)/m);
  const repository = printed(/^Repository: (.*)/m);
  const field = (path, ...object) =>
    output("kubectl", ["--kubeconfig", kubeconfig, "get", ...object, `-o=jsonpath=${path}`]);
  expect(up.logs()).toContain("9 sample apps are Synced and Healthy");
  expect(printed(/^Dashboard: (.*)/m)).toBe(`http://127.0.0.1:${port}`);
  for (const cluster of ["dev", "staging", "prod"])
    expect(up.logs()).toMatch(new RegExp(`shard-\\d .* owns .*${cluster}`));

  const owner = printed(/(shard-\d) .* owns .*dev/);
  process.kill(Number(printed(new RegExp(`${owner}: pid (\\d+)`))), "SIGKILL");
  const advice = printed(/^Try, in another shell:\n(.*?)^Dashboard/ms);
  expect(await output("sh", ["-ec", advice], { env: { GIT_CONFIG_GLOBAL: "/dev/null" } })).toContain(
    "worker-prod",
  );
  const patience = { timeoutMs: 120_000, intervalMs: 1_000 };
  await waitFor(
    "the commit",
    async () => (await field("{.data}", "-n=dev", "cm/web-page")).includes("Land ho"),
    patience,
  );
  await waitFor(
    "the revert",
    async () => (await field("{.spec.replicas}", "-n=dev", "deploy/web")) === "2",
    patience,
  );
  await waitFor("the move to be printed", () =>
    new RegExp(`^  (?!${owner})shard-\\d .* owns dev, prod, staging`, "m").test(up.logs()),
  );

  await expectNothingLeftAfter("SIGINT", up);
  expect(up.exitStatus).toBe(0);
  expect([kubeconfig, repository].filter(existsSync)).toEqual([]);
});

test("with --kubeconfig it serves that hub's apps, adds none, and leaves nothing even after kill -9", async () => {
  const world = await worldForTest();
  await world.repo.commit({ "mine/app.yaml": configMap("mine") });
  await world.apps.create("mine");
  const { up, port } = await startUp(
    "--kubeconfig",
    world.kubeconfig,
    "--namespace",
    world.namespace,
    "--shards",
    "1",
  );
  await world.apps.waitFor("mine");
  expect(await world.apps.list()).toHaveLength(1);
  await expectNothingLeftAfter("SIGKILL", up);
  expect(await isListening(port)).toBe(false);
});

test("it refuses a hub that it cannot use, or on which Argo CD's controller runs", async () => {
  const world = await worldForTest({ clusters: 0 });
  const refusal = async (kubeconfig) => {
    const { code, stderr } = await runFlotilla([
      "up",
      "--kubeconfig",
      kubeconfig,
      "--namespace",
      world.namespace,
    ]);
    expect(code).toBe(1);
    return stderr;
  };
  expect(await refusal(join(world.folder, "absent"))).toContain("absent");
  const server = `https://127.0.0.1:${await freePort()}`;
  expect(await refusal(await world.kubeconfigFor({ server }))).toContain(`cannot use the hub at ${server}`);

  const name = "argocd-application-controller";
  await world.objects.create({ ...deployment(name), kind: "StatefulSet" }, world.namespace);
  await waitFor(
    "its Pod",
    async () => (await world.objects.get("StatefulSet", world.namespace, name)).status.replicas === 1,
  );
  expect(await refusal(world.kubeconfig)).toContain(`scale statefulset ${name} --replicas=0`);
});
