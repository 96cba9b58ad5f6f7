import { afterAll, expect, onTestFinished, test } from "vitest";
import { onApplications, tokenWith } from "../../support/api-clients.ts";
import { ApplicationSets, listOf } from "../../support/application-sets.ts";
import { launchBrowser } from "../../support/browser.ts";
import { configMap, namespaceManifest, waitFor, worldForFile } from "../../support/index.ts";
import { button, fact, openPage, shoot, signIn } from "../../support/pages.ts";

const MARKUP = "<img src=x onerror=alert(1)>";

const browser = await launchBrowser();
afterAll(() => browser.close());
const world = await worldForFile({ clusters: 0 });
const proxy = await world.faultProxy();
const clusterName = `prod/eu ${MARKUP}`;
await world.addCluster("prod", {
  via: proxy.access,
  labels: { tier: "gold" },
  fields: { name: clusterName },
});
const { coordinator } = await world.flotilla.startFleet({ coordinator: { args: ["--api-auth", "token"] } });
const sets = new ApplicationSets(world);
await world.repo.commit({ "app/all.yaml": configMap("app"), "web/all.yaml": configMap("web") });

const onSets = (...verbs) => ({ ...onApplications(...verbs), resources: ["applicationsets"] });
const tokens = {
  admin: world.plane.token,
  viewer: await tokenWith(world, "viewer", [onApplications("get", "list"), onSets("get", "list")]),
  appsOnly: await tokenWith(world, "apps-only", [onApplications("get", "list", "patch")]),
};

async function open(path, token = tokens.admin) {
  const page = await openPage(browser, coordinator.url + path);
  await signIn(page, token);
  return page;
}

async function call(token, path, body) {
  const response = await coordinator.fetch(`/api/v1${path}`, {
    method: body ? "POST" : "GET",
    body: JSON.stringify(body),
    headers: { authorization: `Bearer ${token}`, ...(body && { "content-type": "application/json" }) },
  });
  return { status: response.status, ...(await response.json()) };
}

test("a set's held deletion is approved from its page, for the apps that were shown and no others", async () => {
  const path = `/appsets/${world.namespace}/shops`;
  await sets.apply("shops", [listOf(..."abcdefgh")]);
  await sets.waitForApps("shops", 8);
  await sets.apply("shops", [listOf(..."abc")]);
  const page = await open("/appsets");
  await page.getByRole("row", { name: /shops.*Needs approval/ }).waitFor();
  await shoot(page, "appsets");
  await page.getByRole("link", { name: "shops" }).click();
  await page.getByRole("row", { name: /shops-h.*held/ }).waitFor();
  await page.getByRole("list", { name: "Conditions" }).getByText("DeletionsHeld").waitFor();
  expect(await page.locator("main").innerText()).not.toContain("flotilla appset");
  await shoot(page, "appset");
  const { id } = (await call(tokens.viewer, path)).heldDeletion;

  const viewer = await open("/appsets/view?name=shops", tokens.viewer);
  expect(await button(viewer, "Approve").isDisabled()).toBe(true);
  for (const token of [tokens.viewer, tokens.appsOnly])
    expect((await call(token, `${path}/approve`, { id })).status).toBe(403);
  for (const denied of [path, "/appsets"]) expect((await call(tokens.appsOnly, denied)).status).toBe(403);

  await button(page, "Approve").click();
  const dialog = page.getByRole("dialog");
  expect(await dialog.locator("pre").innerText()).toBe([..."defgh"].map((one) => `shops-${one}`).join("\n"));
  await sets.apply("shops", [listOf(..."ab")]);
  await dialog.waitFor({ state: "hidden" });
  await page.getByText("Deletion of 6 Applications").first().waitFor();
  expect((await call(tokens.admin, `${path}/approve`, { id })).status).toBe(409);
  expect(await sets.apps("shops")).toHaveLength(8);

  await button(page, "Approve").click();
  await button(page.getByRole("dialog", { name: "Delete 6 Applications of shops?" }), "Approve").click();
  expect(Object.keys(await sets.waitForApps("shops", 2))).toEqual(["shops-a", "shops-b"]);
  await fact(page, "Applications").getByText("2", { exact: true }).waitFor();
  await page.getByRole("link", { name: "shops-a" }).click();
  await page.getByRole("heading", { name: "shops-a" }).waitFor();
});

test("a set's error is shown as text, and a set that does not exist says so", async () => {
  await sets.apply("faulty", [listOf(MARKUP)]);
  const message = await sets.waitForCondition("faulty", "ErrorOccurred");
  const page = await open("/appsets/");
  await page
    .getByRole("row", { name: /faulty.*Degraded/ })
    .getByRole("link")
    .click();
  await page.getByRole("listitem").filter({ hasText: "ErrorOccurred" }).getByText(message).waitFor();
  expect(await page.locator("main img").count()).toBe(0);
  await page.goto(`${coordinator.url}/appsets/view?name=absent`);
  await page.getByText('no ApplicationSet "absent"').waitFor();
});

test("a cluster's page shows its shard, its registration and its apps, and why it cannot be read", async () => {
  await world.apps.create("web");
  const page = await open("/");
  await page.getByRole("article").getByRole("link", { name: clusterName }).click();
  await page.getByRole("heading", { name: clusterName }).waitFor();
  await page.getByRole("row", { name: /^web Synced Healthy/ }).waitFor();
  expect(await fact(page, "Shard").innerText()).toBe("shard-1");
  expect(await fact(page, "Labels").innerText()).toContain("tier=gold");
  expect(await fact(page, "Namespaces").innerText()).toBe(world.cluster.namespace);
  expect(await page.locator("main img").count()).toBe(0);
  await shoot(page, "cluster");
  const answer = await call(tokens.viewer, `/clusters/${encodeURIComponent(world.cluster.server)}`);
  expect(answer).toMatchObject({ status: 200, name: clusterName, secret: "prod" });
  expect(JSON.stringify(answer)).not.toContain(proxy.access.token);
  expect((await call(tokens.viewer, "/clusters/absent")).status).toBe(404);

  proxy.refuse(401);
  proxy.expireWatches();
  onTestFinished(() => proxy.heal());
  await page.getByText(/is unreachable.*Unauthorized/).waitFor();
  await shoot(page, "cluster-unreachable");
});

test("a list of sets leaves out the namespaces that the caller may not list", async () => {
  const team = world.unique("team");
  await world.objects.create(namespaceManifest(team));
  const manifest = sets.manifest("theirs", [listOf()]);
  await world.objects.create({ ...manifest, metadata: { name: "theirs", namespace: team } });
  await sets.apply("ours", [listOf()]);
  await world.configure({ "application.namespaces": team }, "argocd-cmd-params-cm");
  const names = async (token) => (await call(token, "/appsets")).items?.map(({ name }) => name);
  await waitFor("the team's set", async () => (await names(tokens.admin))?.includes("theirs"));
  expect(await names(tokens.viewer)).toContain("ours");
  expect(await names(tokens.viewer)).not.toContain("theirs");
  for (const path of [`/appsets?namespace=${team}`, `/appsets/${team}/theirs`])
    expect((await call(tokens.viewer, path)).status).toBe(403);
  expect((await call(tokens.appsOnly, "/appsets")).status).toBe(403);
});
