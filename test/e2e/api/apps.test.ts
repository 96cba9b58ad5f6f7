import { apiAppPageSchema, apiAppSchema, apiDiffSchema, apiTreeSchema, apiWhySchema } from "@flotilla/proto";
import { describe, expect, test } from "vitest";
import { flushRedis, streamOf } from "../../support/api-clients.ts";
import { configMap, deployment, waitFor, worldForFile } from "../../support/index.ts";

const world = await worldForFile();
const secret = (password) => ({
  apiVersion: "v1",
  kind: "Secret",
  metadata: { name: "login" },
  stringData: { password },
});
await world.repo.commit({
  "web/all.yaml": [deployment("web")],
  "db/all.yaml": [configMap("db", { size: "small" }), secret("first-password")],
  "guarded/all.yaml": [
    configMap("kept"),
    configMap("precious", {}, { "argocd.argoproj.io/sync-options": "Prune=confirm" }),
  ],
});
await world.apps.create("web", { metadata: { labels: { tier: "front" } } });
await Promise.all(["db", "guarded"].map((name) => world.apps.create(name, { syncPolicy: {} })));
const { coordinator } = await world.flotilla.startFleet();
await Promise.all([world.apps.waitFor("web"), world.apps.sync("db"), world.apps.sync("guarded")]);

const apps = `/api/v1/apps/${world.namespace}`;
const post = (path, body) =>
  coordinator.fetch(path, { method: "POST", headers: { "content-type": "application/json" }, body });
const names = async (query) =>
  apiAppPageSchema.parse(await coordinator.json(`/api/v1/apps?${query}`)).items.map(({ name }) => name);

test("apps are filtered and paged", async () => {
  expect(await names("selector=tier%3Dfront")).toEqual(["web"]);
  expect(await names("search=GUARD&cluster=cluster-1")).toEqual(["guarded"]);
  const { next, total } = await coordinator.json("/api/v1/apps?limit=2");
  expect(total).toBe(3);
  expect(await names(`after=${encodeURIComponent(next)}`)).toEqual(["web"]);
});

test("a tree is rebuilt when Redis has lost it", async () => {
  await flushRedis(world);
  const { items } = apiTreeSchema.parse(await coordinator.json(`${apps}/web/tree`));
  const byKind = Object.fromEntries(items.map((node) => [node.kind, node]));
  expect(byKind.Deployment).toMatchObject({ sync: "Synced", health: { status: "Healthy" }, parents: [] });
  expect(byKind.Pod.parents).toEqual([byKind.ReplicaSet.id]);
});

test("a diff shows a commit's changes and no Secret's value, and why explains the wait", async () => {
  await world.repo.commit({ "db/all.yaml": [configMap("db", { size: "large" }), secret("second-password")] });
  expect((await post(`${apps}/db/refresh`, "{}")).status).toBe(202);
  await world.apps.waitFor("db", { sync: "OutOfSync" });
  const diff = apiDiffSchema.parse(await coordinator.json(`${apps}/db/diff`));
  expect(diff.items.map(({ kind, change }) => `${change} ${kind}`)).toEqual([
    "update ConfigMap",
    "update Secret",
  ]);
  expect(diff.items[0].hunks[0].lines.filter((line) => line[0] !== " ")).toEqual([
    "-  size: small",
    "+  size: large",
  ]);
  expect(JSON.stringify(diff)).not.toMatch(
    new RegExp(`-password|${btoa("first-password")}|${btoa("second-password")}`),
  );

  // An app syncs before the kinds that it does not need are loaded.
  const why = await waitFor("the cache to load", async () => {
    const answer = apiWhySchema.parse(await coordinator.json(`${apps}/db/why`));
    return answer.cache?.state !== "loading" && answer;
  });
  expect(why).toMatchObject({
    owner: { id: "shard-1" },
    queue: { state: expect.any(String) },
    cache: { state: "fresh" },
    blockers: [{ code: "manual" }],
  });
});

test("a held deletion goes ahead only when that very one is approved", async () => {
  const precious = () => world.objects.find("ConfigMap", world.cluster.namespace, "precious");
  await world.repo.commit({ "guarded/all.yaml": [configMap("kept")] });
  expect((await post(`${apps}/guarded/sync`, '{"prune":true}')).status).toBe(202);
  for await (const { data } of streamOf(coordinator, "apps")) {
    if (data.changed?.some(({ name, needsApproval }) => name === "guarded" && needsApproval)) break;
  }
  const { heldDeletion, waitingFor } = apiAppSchema.parse(await coordinator.json(`${apps}/guarded`));
  expect(heldDeletion.resources.map(({ name }) => name)).toEqual(["precious"]);
  expect(waitingFor).toMatch(/^waiting for/);
  expect((await post(`${apps}/guarded/sync`, "{}")).status).toBe(409);
  expect((await post(`${apps}/guarded/approve`, '{"id":"another"}')).status).toBe(409);
  expect(await precious()).toBeDefined();

  expect((await post(`${apps}/guarded/approve`, JSON.stringify({ id: heldDeletion.id }))).status).toBe(202);
  await world.apps.waitFor("guarded", { phase: "Succeeded", sync: "Synced" });
  expect(await precious()).toBeUndefined();
});

test("the stream starts from a snapshot, and follows an app from its creation to its deletion", async () => {
  const seen = [];
  for await (const { event, data } of streamOf(coordinator, "fleet,apps")) {
    if (event === "fleet" && seen.length === 0) seen.push(data.shards[0].clusters);
    if (event !== "apps") continue;
    if (data.reset) {
      seen.push(data.changed.map(({ name }) => name).sort());
      await world.apps.create("brief", { syncPolicy: {} });
    }
    if (data.changed.some(({ name }) => name === "brief")) await world.apps.delete("brief");
    if (data.removed.length > 0) {
      seen.push(data.removed);
      break;
    }
  }
  expect(seen).toEqual([["cluster-1"], ["db", "guarded", "web"], [`${world.namespace}/brief`]]);
});

describe("bad input is refused with its cause", () => {
  test.each([
    ["/api/v1/apps?limit=0", 400, /^limit: /],
    ["/api/v1/apps?helth=Healthy", 400, /helth/],
    ["/api/v1/apps?selector=%3D", 400, /^selector: /],
    ["/api/v1/stream?topics=all", 400, /^topics: /],
    [`${apps}/nothing`, 404, /no application "nothing"/],
    [`${apps}/a%2Fb`, 400, /not a valid name/],
    [`${apps}/%zz`, 400, /%zz/],
    ["/api/v1/apps/default/web", 404, /in namespace "default"/],
    ["/api/v2/fleet", 404, /no such route/],
  ])("GET %s", async (path, status, message) => {
    const response = await coordinator.fetch(path);
    expect([response.status, (await response.json()).error.message]).toEqual([
      status,
      expect.stringMatching(message),
    ]);
  });

  test.each([
    ["a mistyped field", "sync", '{"dryrun":true}', 400, /dryrun/],
    ["an option in the query", "sync?dryRun=true", "{}", 400, /JSON body/],
    ["an empty selection", "sync", '{"resources":[]}', 400, /^resources: /],
    ["broken JSON", "sync", "{", 400, /JSON/],
    ["a huge body", "sync", `"${"x".repeat(300_000)}"`, 413, /too large/],
    ["an option that the action lacks", "terminate", '{"dryRun":true}', 400, /dryRun/],
    ["nothing to terminate", "terminate", "{}", 409, /no operation/],
  ])("POST with %s", async (_, action, body, status, message) => {
    const response = await post(`${apps}/db/${action}`, body);
    expect([response.status, (await response.json()).error.message]).toEqual([
      status,
      expect.stringMatching(message),
    ]);
    expect((await world.apps.get("db")).status.history).toHaveLength(1);
  });
});

test("pages and streams carry a strict content security policy", async () => {
  for (const path of ["/", "/api/v1/stream"]) {
    const { headers, body } = await coordinator.fetch(path);
    await body.cancel();
    expect(headers.get("content-security-policy")).toMatch(/^default-src 'none'; script-src 'self';/);
  }
});
