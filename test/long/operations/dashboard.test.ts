import { afterAll, expect, test } from "vitest";
import { inParallel } from "../../bench/support/parallel.ts";
import { launchBrowser } from "../../support/browser.ts";
import {
  closeAfterTest,
  configMap,
  deployment,
  ownerOf,
  service,
  startHub,
  waitFor,
  worldForTest,
} from "../../support/index.ts";
import { announceArgo, chartFiles, scaleArgo, withAlteredHelm } from "../../support/migration.ts";
import { button, openPage, shoot } from "../../support/pages.ts";

const browser = await launchBrowser();
afterAll(() => browser.close());

const open = (url) => openPage(browser, url);
const range = (length) => Array.from({ length }, (_, index) => index);

test("queue depth rises and falls under load, and a killed shard's clusters are seen to move", async () => {
  const world = await worldForTest({ clusters: 0 });
  const proxy = await world.faultProxy();
  for (const name of ["prod-eu", "prod-us", "prod-asia", "staging", "edge-1", "edge-2", "dev"]) {
    const { url } = await world.tcpProxy(proxy.access.server);
    await world.addCluster(name, { via: { ...proxy.access, server: url } });
  }
  const { coordinator, shards } = await world.flotilla.startFleet({ shards: 3 });
  const page = await open(coordinator.url);
  await page.getByRole("article").nth(2).waitFor();
  const queued = async () =>
    Number(await page.locator(".fact", { hasText: "Queued work" }).locator("dd").innerText());

  const names = range(280).map((index) => `app-${index}`);
  await world.repo.commit(Object.fromEntries(names.map((name) => [`${name}/all.yaml`, configMap(name, {})])));
  proxy.delay(3_000, { verb: "create" });
  await inParallel(names.length, 16, (index) =>
    world.apps.create(names[index], { cluster: world.clusters[index % 7] }),
  );
  await waitFor("the queue to rise", async () => (await queued()) > 0);
  await waitFor("the queue to fall", async () => (await queued()) === 0, { timeoutMs: 180_000 });
  await page
    .getByRole("img", { name: /Queue depth: now 0, peak [1-9]/ })
    .first()
    .waitFor();
  proxy.heal();
  await shoot(page, "fleet");

  const victim = await ownerOf(coordinator, "prod-eu");
  await shards.find(({ name }) => name === victim).kill();
  await page
    .getByRole("article")
    .filter({ hasNotText: victim })
    .getByRole("link", { name: "prod-eu" })
    .waitFor();
  await page
    .getByRole("listitem")
    .filter({ hasText: "prod-eu" })
    .filter({ hasText: `${victim} → shard-` })
    .first()
    .waitFor();
  await button(page, "Dark theme").click();
  await shoot(page, "fleet-failover-dark");

  await coordinator.kill();
  await page.getByText("Disconnected").waitFor();
  await shoot(page, "disconnected");
  await coordinator.restart();
  await page.getByText("Disconnected").waitFor({ state: "hidden" });
});

test("an app is found, compared, synced and approved, and markup stays text", async () => {
  const markup = "<img src=x onerror=alert(1)>";
  const world = await worldForTest({ clusters: 0 });
  const { objects, namespace } = await world.addCluster("prod", { fields: { name: markup } });
  const { coordinator } = await world.flotilla.startFleet();
  const page = await open(`${coordinator.url}/apps`);
  await page.getByText("No applications yet").waitFor();
  await shoot(page, "empty");

  const many = range(12).map((index) => configMap(`part-${index}`, {}));
  const shop = (greeting) => [
    deployment("shop", { replicas: 2 }),
    service("shop"),
    configMap("shop", { greeting }),
  ];
  await world.repo.commit({ "shop/all.yaml": shop("hello"), "big/all.yaml": many });
  await world.apps.create("shop", { syncPolicy: {} });
  await world.apps.create("big");
  await world.apps.create("broken", { source: { path: markup } });
  await page
    .getByRole("row", { name: /broken/ })
    .getByText(markup)
    .nth(1)
    .waitFor();
  await world.apps.waitFor("big");
  await shoot(page, "apps");
  expect(await page.locator("main img").count()).toBe(0);

  // By keyboard alone: search, open, and confirm a sync.
  await page.keyboard.press("/");
  await page.keyboard.type("shop");
  await page.getByText("1 of 3 applications").waitFor();
  await page.getByRole("link", { name: "shop" }).press("Enter");
  await button(page, "Sync").press("Enter");
  await button(page.getByRole("dialog"), "Sync").press("Enter");
  await page
    .getByRole("row", { name: /^Pod.*Healthy/ })
    .nth(1)
    .waitFor();
  await shoot(page, "tree");

  await world.repo.commit({ "shop/all.yaml": shop(markup), "big/all.yaml": many.slice(0, 1) });
  await button(page, "Refresh").click();
  await page.getByRole("link", { name: "Diff" }).click();
  await page.locator(".added", { hasText: markup }).waitFor();
  expect(await page.locator("main img").count()).toBe(0);
  await shoot(page, "diff");

  await world.apps.requestRefresh("big");
  await page.goto(`${coordinator.url}/apps/view?name=big`);
  await button(page, "Approve").click();
  await shoot(page, "approve");
  await button(page.getByRole("dialog", { name: /Delete 11 resources/ }), "Approve").click();
  await waitFor("the prune", async () => !(await objects.find("ConfigMap", namespace, "part-11")));
});

test("a hidden tab closes its stream, and catches up when it is shown", async () => {
  const world = await worldForTest();
  const coordinator = await world.flotilla.start("coordinator");
  const page = await open(`${coordinator.url}/apps`);
  await page.getByText("No applications yet").waitFor();
  // Headless Chromium shows every tab.
  const setHidden = (value) =>
    page.evaluate((value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, value);
  await Promise.all([
    page.waitForEvent("requestfailed", (one) => one.url().includes("/stream")),
    setHidden(true),
  ]);
  await world.apps.create("web");
  await setHidden(false);
  await page.getByRole("link", { name: "web" }).waitFor();
});

test("10,000 apps scroll and filter with only the visible rows drawn", async () => {
  const plane = closeAfterTest(await startHub({ workloads: false }));
  const world = await worldForTest({ plane: plane.access });
  await inParallel(10_000, 16, (index) => world.apps.create(`app-${String(index).padStart(5, "0")}`));
  const coordinator = await world.flotilla.start("coordinator", { args: ["--unowned-after", "0"] });
  const page = await open(`${coordinator.url}/apps`);
  await page.getByText("10,000 applications").waitFor();
  const link = (name) => page.getByRole("link", { name });
  // The arrow keys carry the focus past the rows that were drawn at first.
  await link("app-00000").focus();
  for (const _ of range(40)) await page.keyboard.press("ArrowDown", { delay: 20 });
  expect(await page.locator(":focus").innerText()).toBe("app-00040");
  // Once its row has gone, the focus is on the list, and not on whichever app has taken the row over.
  const list = page.getByRole("region", { name: "Application list" });
  await list.evaluate((element) => element.scrollTo(0, 200_000));
  await link("app-05005").waitFor();
  await list.and(page.locator(":focus")).waitFor();
  await link("app-05005").click();
  await page.getByRole("heading", { name: "app-05005" }).waitFor();
  await page.goBack();
  await link("app-05005").waitFor();
  await list.press("End");
  await link("app-09999").waitFor();
  expect(await page.getByRole("row").count()).toBeLessThan(40);
  await shoot(page, "ten-thousand");
  const search = page.getByLabel("Search applications");
  await search.fill("app-01");
  await link("app-01000").waitFor();
  await search.clear();

  // More keys than Chromium allows changes of address in ten seconds.
  const typed = `${" ".repeat(220)}app-0123`;
  await search.pressSequentially(typed);
  await page.getByText("10 of 10,000 applications").waitFor();
  await link("app-01230").click();
  await page.goBack();
  expect(await search.inputValue()).toBe(typed);
});

test("the Migration page groups what differs, and an app that is held is approved from its own page", async () => {
  const world = await worldForTest();
  const colours = { checkout: "blue", search: "blue", billing: "red" };
  await world.repo.commit(
    Object.assign(
      {},
      ...Object.entries(colours).map(([name, colour]) => chartFiles(name, configMap(name, { colour }))),
    ),
  );
  for (const name of Object.keys(colours)) await world.apps.create(name);
  await announceArgo(world);
  const argo = await world.argo.applicationController();
  for (const name of Object.keys(colours)) await world.apps.waitFor(name);
  const { coordinator } = await world.flotilla.startFleet({
    repoServer: { env: await withAlteredHelm(world) },
  });
  const page = await open(coordinator.url);
  await page.getByRole("link", { name: "Migration" }).click();
  await page.getByRole("link", { name: "2 apps" }).waitFor();
  expect(await page.getByRole("link", { name: "billing" }).count()).toBe(0);
  await shoot(page, "migration");
  await page.getByRole("link", { name: "checkout" }).click();
  await page.locator(".added", { hasText: "colour: green" }).waitFor();
  await shoot(page, "migration-app");

  await argo.kill();
  await scaleArgo(world, 0);
  await page.getByRole("link", { name: "Open the application" }).click();
  await button(page, "Approve").click();
  await shoot(page, "held-render");
  await button(page.getByRole("dialog"), "Approve").click();
  const colourOf = async (name) =>
    (await world.objects.get("ConfigMap", world.cluster.namespace, name)).data.colour;
  await waitFor("the approved app to sync", async () => (await colourOf("checkout")) === "green");
  expect(await colourOf("search")).toBe("blue");
});
