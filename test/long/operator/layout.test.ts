import { afterAll, expect, test } from "vitest";
import { inParallel } from "../../bench/support/parallel.ts";
import { launchBrowser } from "../../support/browser.ts";
import { configMap, waitFor, worldForFile } from "../../support/index.ts";
import { button, fact, openPage, shoot } from "../../support/pages.ts";

const LONG_NAME = "a-payments-reconciliation-service-production-europe-west-blue";
const CLUSTER = "production-europe-west-4-payments-cardholder-data";
const PHONE = { viewport: { width: 375, height: 700 } };

const browser = await launchBrowser();
afterAll(() => browser.close());
const world = await worldForFile({ clusters: 0 });
await world.addCluster(CLUSTER);
const { coordinator } = await world.flotilla.startFleet();
await world.repo.commit({ [`${LONG_NAME}/all.yaml`]: configMap(LONG_NAME) });
await world.apps.create(LONG_NAME);
await world.apps.waitFor(LONG_NAME);

/** The page, a table or a cell, for each that is wider than its room. */
const overflowing = (page, selector) =>
  page.$$eval(selector, (all) =>
    all.filter((one) => one.scrollWidth > one.clientWidth + 1).map((one) => one.textContent.slice(0, 80)),
  );
const expectNone = (page, selector) =>
  expect.poll(() => overflowing(page, selector), { timeout: 20_000 }).toEqual([]);

test.each(["/apps/", "/"])("on %s a long name is whole while other columns have room", async (path) => {
  const page = await openPage(browser, coordinator.url + path);
  await page.locator("td a").first().waitFor();
  await shoot(page, `long-names${path.replaceAll("/", "-")}`);
  await expectNone(page, "html, .table, td:first-child");
});

test.each(["/", "/apps", `/apps/view?name=${LONG_NAME}`, "/migration", `/clusters/view?name=${CLUSTER}`])(
  "%s fits a phone",
  async (path) => {
    const page = await openPage(browser, coordinator.url + path, PHONE);
    await page.locator("tbody td").first().waitFor();
    await shoot(page, `phone${path.replace(/\W/g, "-").slice(0, 10)}`);
    await expectNone(page, "html, nav, .table, td");
  },
);

test("a long list scrolls to its end on a phone, and takes its columns back on a wide screen", async () => {
  const name = (index) => `many-${String(index).padStart(3, "0")}`;
  const nowhere = { server: "https://127.0.0.1:1", namespace: "none" };
  await inParallel(150, 16, (index) => world.apps.create(name(index), { cluster: nowhere }));
  const page = await openPage(browser, `${coordinator.url}/apps`, PHONE);
  await page.getByText("151 applications").waitFor();
  const list = page.getByRole("region", { name: "Application list" });
  await waitFor("the last row", async () => {
    await list.evaluate((element) => element.scrollTo(0, element.scrollHeight));
    return page.getByRole("link", { name: name(149) }).isVisible();
  });
  expect(await page.getByRole("row").count()).toBeLessThan(40);
  await page.setViewportSize({ width: 1360, height: 900 });
  const heights = () => list.evaluate((element) => element.querySelector("tbody").offsetHeight);
  await expect.poll(heights, { timeout: 20_000 }).toBe(151 * 40);
});

test("a failed action is named, and its toast ends with the page or with its cause", async () => {
  const page = await openPage(browser, `${coordinator.url}/apps/view?name=${LONG_NAME}`);
  const failure = page.locator(".toast").getByText(`Refresh of ${LONG_NAME} failed`);
  const failToRefresh = async () => {
    await button(page, "Refresh").click();
    await failure.waitFor();
  };
  await button(page, "Refresh").waitFor();
  await page.route("**/refresh", (route) => route.abort());
  await failToRefresh();
  await shoot(page, "toast");
  await page.getByRole("link", { name: "Fleet" }).click();
  await page.getByRole("heading", { name: "Fleet" }).waitFor();
  expect(await failure.count()).toBe(0);

  await page.unroute("**/refresh");
  await page.goBack();
  await fact(page, "Shard").waitFor();
  await coordinator.kill();
  await page.getByText("Disconnected").waitFor();
  await failToRefresh();
  await coordinator.start();
  await page.getByText("Disconnected").waitFor({ state: "hidden" });
  expect(await failure.count()).toBe(0);
});
