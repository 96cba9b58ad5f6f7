import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { parseYaml } from "@flotilla/yaml";
import { expect, test } from "vitest";
import { docExample } from "../../support/doc-examples.ts";
import {
  closeAfterTest,
  configMap,
  job,
  LOOPBACK,
  listenOnLoopback,
  waitFor,
  worldForTest,
} from "../../support/index.ts";

const NOTIFIED = "notified.notifications.argoproj.io";

async function startWebhook() {
  const received = [];
  const server = createServer(async (request, response) => {
    received.push(await json(request));
    response.end();
  });
  await listenOnLoopback(closeAfterTest(server));
  return { url: `http://${LOOPBACK}:${server.address().port}`, received };
}

const parts = (app, length) => Array.from({ length }, (_, index) => configMap(`${app}-${index}`));
const guarded = (name, option) => configMap(name, {}, { "argocd.argoproj.io/sync-options": option });
const failingHook = (name) =>
  job(name, { simulate: "fail", annotations: { "argocd.argoproj.io/hook": "PostSync" } });

test("Argo CD's notifications controller announces a failed sync and each kind of held deletion once", async () => {
  const world = await worldForTest();
  const { apps, repo } = world;
  const webhook = await startWebhook();
  const settings = parseYaml(docExample("notifications.md", "yaml"));
  const service = "service.webhook.ops";
  settings.data[service] = settings.data[service].replace(/^url: .*$/m, `url: ${webhook.url}`);
  expect(parseYaml(settings.data[service]).url).toBe(webhook.url);
  await world.objects.create(settings, world.namespace);
  const secret = { apiVersion: "v1", kind: "Secret", metadata: { name: "argocd-notifications-secret" } };
  await world.objects.create(secret, world.namespace);
  const { shard } = await world.flotilla.startFleet();
  const controller = await world.argo.notificationsController([webhook.url]);

  await repo.commit({
    "broken/all.yaml": [configMap("broken"), failingHook("check")],
    "large/all.yaml": parts("large", 14),
    "pruned/all.yaml": [configMap("stays"), guarded("pruned", "Prune=confirm")],
    "deleted/all.yaml": guarded("deleted", "Delete=confirm"),
    "fine/all.yaml": [guarded("fine-1", "Delete=confirm"), guarded("fine-2", "Prune=confirm")],
    "last/all.yaml": [configMap("last"), failingHook("last-check")],
  });
  const metadata = { finalizers: ["resources-finalizer.argocd.argoproj.io"] };
  const wellBehaved = ["large", "pruned", "deleted", "fine"];
  for (const name of wellBehaved) await apps.create(name, { metadata });
  for (const name of wellBehaved) await apps.waitFor(name);
  const syncPolicy = { automated: {}, retry: { limit: 2, backoff: { duration: "1s" } } };
  await apps.create("broken", { syncPolicy });
  const events = () => webhook.received.map(({ event, app }) => `${event} ${app}`).sort();
  await waitFor("the failed sync", () => events().includes("sync-failed broken"), { timeoutMs: 120_000 });
  expect(webhook.received).toEqual([
    {
      event: "sync-failed",
      app: "broken",
      message: (await apps.get("broken")).status.operationState.message,
    },
  ]);

  await repo.commit({ "large/all.yaml": parts("large", 2), "pruned/all.yaml": configMap("stays") });
  for (const name of ["large", "pruned"]) await apps.requestRefresh(name);
  await apps.delete("deleted");
  const expected = [
    "deletion-held deleted",
    "deletion-held large",
    "deletion-held pruned",
    "sync-failed broken",
  ];
  await waitFor("the held deletions", () => events().length >= expected.length);

  // The controller sends first and records that afterwards, so one that is killed in between sends again.
  for (const name of ["large", "pruned", "deleted"])
    await apps.waitFor(name, ({ metadata }) => /on-deletion-held/.test(metadata.annotations?.[NOTIFIED]));

  // Whatever might repeat a message: both sides restart, and the apps are compared again.
  await Promise.all([shard.restart(), controller.restart()]);
  for (const name of ["large", "pruned"]) await apps.refresh(name, "hard");
  // By the time that a later failure has been announced, the controller has seen all of the above.
  await apps.create("last", { syncPolicy });
  await waitFor("the later failure", () => events().includes("sync-failed last"), { timeoutMs: 120_000 });
  expect(events()).toEqual([...expected, "sync-failed last"]);
});
