import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { freePort, runFlotilla, worldForFile } from "../../support/index.ts";

// No service runs here, so nothing ever answers a request.
const world = await worldForFile();
await world.apps.create("guestbook", { syncPolicy: {} });
await world.apps.create("automated");

const closed = `127.0.0.1:${await freePort()}`;
const env = {
  HOME: world.folder,
  KUBECONFIG: undefined,
  KUBERNETES_SERVICE_HOST: undefined,
  FLOTILLA_NAMESPACE: world.namespace,
};
const hub = `--kubeconfig ${world.kubeconfig}`;
const broken = join(world.folder, "broken");
await writeFile(broken, "clusters: [");
const flotilla = (line, more = {}) => runFlotilla(line.split(" "), { env: { ...env, ...more } });

describe.concurrent("one line and an exit code", async () => {
  const unreachable = await world.kubeconfigFor({ server: `https://${closed}` });
  const stranger = await world.kubeconfigFor({ token: "not-a-token" });
  test.each([
    [
      "a mistyped app",
      `app sync guestbok ${hub}`,
      4,
      /no application "guestbok" .*did you mean "guestbook"\?/,
    ],
    [
      "a wrong namespace",
      `app get guestbook ${hub} -n ${world.cluster.namespace}`,
      4,
      /is --namespace right/,
    ],
    ["no kubeconfig", "app list", 4, /no kubeconfig: .*--kubeconfig/],
    [
      "a missing kubeconfig",
      `app list --kubeconfig ${broken}-not`,
      4,
      /kubeconfig .*broken-not: no such file/,
    ],
    ["a broken kubeconfig", `app list --kubeconfig ${broken}`, 4, /kubeconfig .*broken: /],
    [
      "an unreachable hub",
      `app sync guestbook --kubeconfig ${unreachable}`,
      4,
      new RegExp(`${closed}.*(refused|ECONNREFUSED)`),
    ],
    ["a refused token", `app list --kubeconfig ${stranger}`, 4, /credentials were not accepted/],
    [
      "an unreachable coordinator",
      `fleet status --server ${closed}`,
      4,
      /cannot reach the coordinator at .*ECONNREFUSED/,
    ],
    ["no coordinator", "app tree guestbook", 2, /pass --server/],
    ["a mistyped flag", "app sync guestbook --prun", 2, /unknown option '--prun'.*--prune/],
    ["a mistyped command", "app snyc guestbook", 2, /unknown command 'snyc'.*sync/],
    ["a bad timeout", "app wait guestbook --timeout soon", 2, /--timeout.*'soon'/],
    ["an empty selector", `app delete --selector= --yes ${hub}`, 2, /--selector.*empty/],
    ["a selector that matches nothing", `app sync -l tier=none ${hub}`, 4, /no application .* matches/],
    ["a deletion that nobody confirms", `app delete guestbook ${hub}`, 2, /pass --yes/],
    [
      "a revision that auto-sync would undo",
      `app sync automated --revision v1 ${hub}`,
      1,
      /syncs automatically to main/,
    ],
    ["nothing to approve", `app approve guestbook --yes ${hub}`, 1, /no deletion in guestbook waits/],
  ])("for %s", async (_, line, code, message) => {
    const result = await flotilla(line);
    expect(result.stderr).toMatch(/^flotilla: [^\n]+\n$/);
    expect(result.stderr).toMatch(message);
    expect(result).toMatchObject({ code, stdout: "" });
  });
});

test("a sync that no shard starts times out, says so, and can be taken back", async () => {
  const result = await flotilla(`app sync guestbook --timeout 5 ${hub}`, {
    FLOTILLA_PRUNE: "false",
    FLOTILLA_DRY_RUN: "true",
  });
  expect(result.code).toBe(3);
  expect(result.stderr).toBe(
    "flotilla: guestbook: timed out after 5s: waiting for a shard to start the operation\n",
  );
  const { operation } = await world.apps.get("guestbook");
  expect(operation.sync).toEqual({ dryRun: true, syncStrategy: { hook: {} } });

  expect(await flotilla(`app terminate guestbook ${hub}`)).toMatchObject({ code: 0 });
  expect((await world.apps.get("guestbook")).operation).toBeUndefined();
});
