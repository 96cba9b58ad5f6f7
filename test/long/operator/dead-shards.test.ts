import { afterAll, expect, test } from "vitest";
import { inParallel } from "../../bench/support/parallel.ts";
import { launchBrowser } from "../../support/browser.ts";
import { configMap, fleetView, runFlotilla, waitFor, worldForFile } from "../../support/index.ts";
import { button, fact, openPage, shoot } from "../../support/pages.ts";
import { alertsOf, kedaQueries, queryValues, startPrometheus } from "../../support/prometheus.ts";

// The tests are the steps of one story, in which three shards die one after another.
const browser = await launchBrowser();
afterAll(() => browser.close());
const world = await worldForFile({ clusters: 0 });
const proxy = await world.faultProxy();
const { coordinator, shards } = await world.flotilla.startFleet({ shards: 3 });

const shardView = async (id) => (await fleetView(coordinator)).shards.find((shard) => shard.id === id);
const card = (page, id) => page.getByRole("article", { name: `Shard ${id}` });
async function fleet(...args) {
  const { code, stdout, stderr } = await runFlotilla(["fleet", ...args, "--server", coordinator.url]);
  expect([code, stderr]).toEqual([0, ""]);
  return stdout;
}

test("a killed shard's queue leaves the API, the page, the CLI and Prometheus", async () => {
  const isActive = ({ state }) => state === "active";
  await waitFor(
    "three shards",
    async () => (await fleetView(coordinator)).shards.filter(isActive).length === 3,
  );
  for (const shard of ["shard-1", "shard-2"]) {
    const { url } = await world.tcpProxy(proxy.access.server);
    await world.addCluster(`on-${shard}`, { via: { ...proxy.access, server: url }, fields: { shard } });
  }
  // A report expires 3.2 s after it was sent, so the second scrape is right at any longer interval.
  const prometheus = await startPrometheus(world, [coordinator, ...shards], "4s");
  const page = await openPage(browser, coordinator.url);
  const names = Array.from({ length: 66 }, (_, index) => `app-${index}`);
  await world.repo.commit(Object.fromEntries(names.map((name) => [`${name}/all.yaml`, configMap(name)])));
  proxy.hang({ verb: "create" });
  await inParallel(names.length, 16, (index) =>
    world.apps.create(names[index], { cluster: world.clusters[index % 2] }),
  );
  const summed = "sum(max by (shard) (flotilla_shard_queue_depth))";
  const living = 'sum(max by (pod) (flotilla_queue_depth{pod!="shard-1"}))';
  const value = async (query, at) => (await queryValues(prometheus, query, at))[0];
  // Eight jobs of each cluster hang, and its other 25 apps wait.
  await waitFor("both queues", async () => (await value(summed)) === 50 && (await value(living)) === 25);
  expect(await fleet("status")).toMatch(/^shard-1 +active +25 /m);

  await shards[0].kill();
  const killedAt = Date.now() / 1000;
  const secondScrapeAt = await waitFor("two more scrapes", async () => {
    const query = new URLSearchParams({ query: `up{pod="${coordinator.name}",job="flotilla"}[1m]` });
    const [{ values }] = (await prometheus.json(`/api/v1/query?${query}`)).data.result;
    return values.map(([at]) => at).filter((at) => at > killedAt)[1];
  });
  const ofOneJob = summed.replace("depth", 'depth{job="flotilla"}');
  expect([await value(ofOneJob, secondScrapeAt), await value(living, secondScrapeAt)]).toEqual([25, 25]);

  const [scalesOn] = await kedaQueries(world.namespace);
  const now = Date.now() / 1000;
  const withoutTheDead = scalesOn.replaceAll("{namespace", '{pod!="shard-1",namespace');
  expect(await value(scalesOn, now)).toBeGreaterThan(0);
  expect(await value(scalesOn, now)).toBeCloseTo(await value(withoutTheDead, now));

  proxy.heal();
  await waitFor(
    "the others to finish the work",
    async () => {
      const apps = await world.apps.list();
      return apps.every(({ status }) => status?.sync?.status === "Synced");
    },
    { timeoutMs: 240_000 },
  );
  expect(await shardView("shard-1")).toMatchObject({ state: "lost", expired: true, queueDepth: 0 });
  expect(await coordinator.metric("flotilla_shard_queue_depth", { shard: "shard-1" })).toBeUndefined();
  expect(await fleet("status")).toMatch(/^shard-1 +lost +- +- +- .*last heard \d+[sm] ago/m);
  await card(page, "shard-1").getByText("it has no queue depth").waitFor();
  await fact(page, "Queued work").getByText("0", { exact: true }).waitFor();
  expect((await alertsOf(prometheus)).map(({ labels }) => labels.alertname)).not.toContain(
    "FlotillaQueueBacklog",
  );
  await prometheus.close();
});

test("a lost shard can be drained, and a drained shard that dies still shows its drain", async () => {
  const page = await openPage(browser, coordinator.url);
  await button(card(page, "shard-1"), "Drain").click();
  await page.getByRole("dialog").getByText("It is lost").waitFor();
  await button(page.getByRole("dialog"), "Drain").click();
  await page.getByText("shard-1 is lost; it will be given no clusters if it returns").waitFor();

  expect(await fleet("drain", "shard-2")).toMatch(/drained\n$/);
  await shards[1].kill();
  for (const id of ["shard-1", "shard-2"]) {
    for (const word of ["lost", "drained"]) await card(page, id).getByText(word, { exact: true }).waitFor();
    await button(card(page, id), "Undrain").waitFor();
    expect(await fleet("status")).toMatch(new RegExp(`^${id} +lost .*drained on request$`, "m"));
  }
  await shoot(page, "lost-and-drained");
  expect(await fleet("undrain", "shard-1")).toContain("shard-1 is lost");
  expect(await fleet("drain", "shard-1")).toContain("shard-1 is lost");
});

test("the Drain dialog of the last working shard says why it cannot be drained", async () => {
  const page = await openPage(browser, coordinator.url);
  await button(card(page, "shard-3"), "Drain").click();
  const dialog = page.getByRole("dialog");
  await dialog.getByText("no other working shard could take").waitFor();
  expect(await dialog.innerText()).not.toContain("will move");
  expect(await button(dialog, "Drain").isDisabled()).toBe(true);
});

test("when the last shard dies its clusters are unserved, also to a coordinator that restarts", async () => {
  const page = await openPage(browser, coordinator.url);
  await fact(page, "Owned clusters").getByText("2 of 2").waitFor();
  await shards[2].kill();
  const killedAtMs = Date.now();
  await page.getByText("No shard serves 2 clusters").waitFor();
  await page.getByText("until you start a shard").waitFor();
  expect(await fact(page, "Owned clusters").innerText()).toBe("0 of 2");
  expect(await page.getByRole("table", { name: "Cluster list" }).innerText()).not.toMatch(
    /\b(owned|fresh)\b/,
  );
  await shoot(page, "unserved");
  const status = await fleet("status");
  expect(status).toContain("2 of 2 clusters unserved: start a shard");
  expect(status).not.toMatch(/\b(owned|fresh)\b/);
  expect(await coordinator.metric("flotilla_cluster_owner", { shard: "", cache: "" })).toBe(2);

  await coordinator.restart();
  const seen = [];
  await waitFor(
    "the new coordinator to lead",
    async () => {
      const deadForMs = Date.now() - killedAtMs;
      const view = await fleetView(coordinator);
      const shard = view.shards.find(({ id }) => id === "shard-3");
      if (shard) seen.push({ state: shard.state, isAgeTrue: shard.heartbeatAgeMs >= deadForMs });
      return view.leader?.endsWith(`/${coordinator.pid}`);
    },
    { intervalMs: 50 },
  );
  expect(seen.length).toBeGreaterThan(0);
  expect(seen.filter(({ state, isAgeTrue }) => state !== "silent" || !isAgeTrue)).toEqual([]);
  expect(await fleet("status")).toMatch(/^shard-3 +silent /m);
  await page.getByText("Disconnected").waitFor({ state: "hidden" });
  await card(page, "shard-3").getByText("silent", { exact: true }).waitFor();

  await shards[2].start();
  await fact(page, "Owned clusters").getByText("2 of 2").waitFor();
});
