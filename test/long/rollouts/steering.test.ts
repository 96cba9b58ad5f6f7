import { expect, test } from "vitest";
import { launchBrowser } from "../../support/browser.ts";
import { closeAfterTest, configMap, ownerOf, waitFor, worldForFile } from "../../support/index.ts";
import { button, openPage, shoot } from "../../support/pages.ts";
import { RollingSet, SETTINGS } from "./rig.ts";

const QUICK = { env: { FLOTILLA_LEASE_TTL: "4s", FLOTILLA_WRITE_WINDOW: "1s" } };

const world = await worldForFile({ clusters: 3, settings: SETTINGS });
const fleet = await world.flotilla.startFleet({ shards: 2, coordinator: QUICK, shard: QUICK });
const rings = world.clusters.map((cluster) => [cluster]);
const [canary, second] = world.clusters;
const start = (name, annotations, steps = 3) =>
  new RollingSet(world, name, rings.slice(0, steps)).start(annotations);
const why = async (app) => (await world.flotilla.cli(["why", app])).stdout;
const edit = ({ objects, namespace }, name, data) => objects.patch("ConfigMap", namespace, name, { data });

test("gates and pauses hold a revision, say so, and outlast a replacement of the set", async () => {
  const annotations = { "flotilla/gates": "2, 3" };
  const set = await start("gated", annotations);
  const revision = await set.commit({ version: "2" });
  const { id } = await set.reaches("Gated", revision);
  await set.until("step 1", ({ step }) => step === 2);
  expect(await why("gated-cluster-2")).toMatch(/waits for promotion[\s\S]*flotilla rollout promote gated/);
  expect(await set.cli("status", "--watch", "--timeout", "1")).toMatchObject({
    code: 3,
    stderr: expect.stringContaining("waits for promotion"),
  });
  expect(await set.cli("promote", "--id", "other")).toMatchObject({ code: 1 });
  expect(await set.cli("pause", "--reason", "sale")).toMatchObject({ code: 0 });
  expect(await set.cli("promote")).toMatchObject({ code: 0 });

  // What a parent app's sync with Replace=true leaves of the metadata.
  await world.objects.patch("ApplicationSet", world.namespace, "gated", { metadata: { annotations: null } });
  await set.sets.annotate("gated", annotations);
  await set.sets.refresh("gated");
  expect(await why("gated-cluster-2")).toMatch(/paused by .* \(sale\)[\s\S]*flotilla rollout resume gated/);
  expect(await set.versions()).toEqual([{ 2: 1 }, { 1: 1 }, { 1: 1 }]);

  expect(await set.cli("resume")).toMatchObject({ code: 0 });
  expect(
    await set.until("the next gate", ({ state, step }) => state === "Gated" && step === 3),
  ).toMatchObject({ id });
  expect(await set.versions()).toEqual([{ 2: 1 }, { 2: 1 }, { 1: 1 }]);
  expect((await set.sets.get("gated")).metadata.annotations).toEqual(annotations);

  await set.sets.annotate("gated", { "flotilla/gates": "4" });
  await set.sets.waitForCondition("gated", "RolloutSettingsInvalid", /flotilla\/gates is "4"/);
  expect(await set.cli("status")).toMatchObject({ code: 1, stdout: expect.stringContaining("Halted") });
  expect(await set.versions()).toEqual([{ 2: 1 }, { 2: 1 }, { 1: 1 }]);
});

test("the set's page shows the steps and the soak, and promotes and rolls back", async () => {
  const set = await start("page", {
    "flotilla/gates": "2",
    "flotilla/soak": "10m",
    "flotilla/max-failures": "5%",
  });
  const revision = await set.commit({ version: "2" });
  await set.reaches("Soaking", revision);
  const browser = closeAfterTest(await launchBrowser());
  const page = await openPage(browser, `${fleet.coordinator.url}/appsets/view?name=page`);
  const confirm = async (label) => {
    await button(page, label).click();
    await button(page.getByRole("dialog"), label).click();
  };
  await page.getByText(/Soak: .* of 10m left/).waitFor();
  await page.getByText("Needs promotion").waitFor();
  await shoot(page, "rollout-soaking");
  await confirm("Promote");
  await page.getByText("Promoted by local-user").waitFor();
  await edit(canary, "page", { health: "Degraded" });
  await page.getByRole("list", { name: "Failures" }).getByText("is Degraded").waitFor();
  await shoot(page, "rollout-halted");
  await confirm("Roll back");
  await page.getByText("Step 1: Rollback done").waitFor();
  expect(await set.versions()).toEqual([{ 1: 1 }, { 1: 1 }, { 1: 1 }]);

  const stale = await fleet.coordinator.fetch(`/api/v1/appsets/${world.namespace}/page/rollout/abort`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ id: "other" }),
  });
  expect(stale.status).toBe(409);
});

test("an app in a waiting step, and one that was rolled back, heal at the revision that they have", async () => {
  const set = await start("heal", { "flotilla/gates": "2" }, 2);
  const revision = await set.commit({ version: "2" });
  await set.reaches("Gated", revision);
  await edit(second, "heal", { version: "edited" });
  await expect.poll(() => set.versions(), { timeout: 60_000 }).toEqual([{ 2: 1 }, { 1: 1 }]);
  expect(await set.cli("abort", "--rollback")).toMatchObject({ code: 0 });
  await edit(canary, "heal", { version: "edited" });
  await expect.poll(() => set.versions(), { timeout: 60_000 }).toEqual([{ 1: 1 }, { 1: 1 }]);
  expect(await set.reaches("Aborted", revision)).toMatchObject({ failures: [], rollback: { restored: 1 } });
});

test("a rollback prunes what the commit added, but not past the brake or Prune=false", async () => {
  const set = await start("brake", { "flotilla/gates": "2" }, 2);
  const added = Array.from({ length: 12 }, (_, index) => configMap(`added-${index}`, { a: "b" }));
  const kept = configMap("added-kept", { a: "b" }, { "argocd.argoproj.io/sync-options": "Prune=false" });
  await set.reaches("Gated", await set.commit({ version: "2" }, [...added, kept]));
  const left = async () =>
    (await canary.objects.list("ConfigMap", canary.namespace)).filter(({ metadata }) =>
      /^added/.test(metadata.name),
    );
  const aborting = set.cli("abort", "--rollback", "--timeout", "60");
  await world.apps.waitFor("brake-cluster-1", (app) => "flotilla/prune-held" in app.metadata.annotations);
  expect(await left()).toHaveLength(13);
  expect(await world.flotilla.cli(["app", "approve", "brake-cluster-1", "--yes"])).toMatchObject({ code: 0 });
  expect(await aborting).toMatchObject({ code: 0 });
  expect((await left()).map(({ metadata }) => metadata.name)).toEqual(["added-kept"]);
  expect(await set.versions()).toEqual([{ 1: 1 }, { 1: 1 }]);
});

test("a rollout can be rolled back while its generator fails", async () => {
  const set = await start("broken", { "flotilla/gates": "2" }, 2);
  await set.reaches("Gated", await set.commit({ version: "2" }));
  const spec = { generators: [{ plugin: { configMapRef: { name: "missing" } } }] };
  await world.objects.patch("ApplicationSet", world.namespace, "broken", { spec });
  await set.sets.waitForCondition("broken", "ErrorOccurred");
  expect(await set.cli("abort", "--rollback", "--timeout", "60")).toMatchObject({ code: 0 });
  expect(await set.versions()).toEqual([{ 1: 1 }, { 1: 1 }]);
});

/** A set whose rollout of version 2 is complete, and whose latest commit does not render. */
async function startUnrendered(name) {
  const set = await start(name, { "flotilla/max-failures": "2" }, 2);
  const good = await set.commit({ version: "2" });
  const { id } = await set.reaches("Complete", good);
  await world.repo.commit({ [`${name}/all.yaml`]: "apiVersion: v1\nkind: ConfigMap\nmetadata: [" });
  for (const cluster of [canary, second]) await world.apps.requestRefresh(`${name}-${cluster.name}`);
  await set.until("both to fail", ({ failures }) => failures.length === 2);
  return { set, good, id };
}

test("after a commit that does not render, a rollback undoes the one before only if it is named", async () => {
  const { set, good } = await startUnrendered("unrendered");
  expect(await set.cli("abort", "--rollback")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("nothing was changed"),
  });
  expect(await set.versions()).toEqual([{ 2: 1 }, { 2: 1 }]);
  expect(await set.cli("abort", "--rollback", "--revision", good, "--timeout", "30")).toMatchObject({
    code: 0,
  });
  expect(await set.versions()).toEqual([{ 1: 1 }, { 1: 1 }]);
});

test("the API refuses such a rollback too, and the dashboard names the rollout that it undoes", async () => {
  const { set, good, id } = await startUnrendered("unnamed");
  const abort = (body) =>
    fleet.coordinator.fetch(`/api/v1/appsets/${world.namespace}/unnamed/rollout/abort`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ id, rollback: true, ...body }),
    });
  const unnamed = await abort();
  expect([unnamed.status, await unnamed.text()]).toEqual([409, expect.stringContaining(good)]);
  expect((await abort({ revision: "0".repeat(40) })).status).toBe(409);
  expect(await set.versions()).toEqual([{ 2: 1 }, { 2: 1 }]);

  const browser = closeAfterTest(await launchBrowser());
  const page = await openPage(browser, `${fleet.coordinator.url}/appsets/view?name=unnamed`);
  await page.getByRole("list", { name: "Failures" }).waitFor();
  await button(page, "Roll back").click();
  const question = page.getByRole("dialog", { name: `Undo the complete rollout of ${good.slice(0, 7)}?` });
  await button(question, "Roll back").click();
  await set.reaches("Aborted", good);
  expect(await set.versions()).toEqual([{ 1: 1 }, { 1: 1 }]);
});

test("killing the leader and the canary's shard in mid-soak neither skips nor restarts it", async () => {
  const standby = await (await world.flotilla.start("coordinator", QUICK)).ready();
  const set = await start("soak", { "flotilla/soak": "25s" }, 2);
  const revision = await set.commit({ version: "2" });
  const { id, steps } = await set.reaches("Soaking", revision);
  const watching = set.cli("status", "--revision", revision);
  const owner = await ownerOf(fleet.coordinator, canary.name);
  expect(await fleet.coordinator.metric("flotilla_coordinator_leader")).toBe(1);
  await fleet.coordinator.kill();
  await fleet.shards.find(({ name }) => name === owner).kill();

  const starts = new Set();
  const last = await set.until("the soak to end", (record) => {
    starts.add(record.steps[0].soakingSince ?? steps[0].soakingSince);
    return record.steps[0].soaked === true;
  });
  expect([last.id, ...starts]).toEqual([id, steps[0].soakingSince]);
  expect(await watching).toMatchObject({ code: 0 });
  const { history } = (await world.apps.get("soak-cluster-2")).status;
  const endedSecond = Math.floor(Date.parse(steps[0].soakEndsAt) / 1000);
  expect(Date.parse(history.at(-1).deployStartedAt) / 1000).toBeGreaterThanOrEqual(endedSecond);
  await waitFor("the metric", () =>
    standby.metric("flotilla_appset_rollout_state", { name: "soak", state: "Complete" }),
  );
});
