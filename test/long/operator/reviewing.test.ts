import { spawn } from "node:child_process";
import { holdOf } from "@flotilla/appset/hold";
import { apiDiffSchema, apiPlanSchema } from "@flotilla/proto";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { ApplicationSets } from "../../support/application-sets.ts";
import { launchBrowser } from "../../support/browser.ts";
import { configMap, job, waitFor, worldForFile } from "../../support/index.ts";
import { button, openPage, shoot } from "../../support/pages.ts";
import { commandOf } from "../../support/released.ts";
import { CASCADING, hook, Scenario, withOptions } from "../../support/scenario.ts";

const world = await worldForFile();
const { coordinator, shard } = await world.flotilla.startFleet();
const browser = await launchBrowser();
afterAll(() => browser.close());

const MANUAL = { syncPolicy: {} };
const env = { FLOTILLA_SERVER: coordinator.url, NO_COLOR: "1" };
const cli = (line, more = {}) => world.flotilla.cli(line.split(" "), { env: { ...env, ...more } });
const api = (name, route = "") => `/api/v1/apps/${world.namespace}/${name}${route}`;
const maps = (name, length) => Array.from({ length }, (_, index) => configMap(`${name}-${index}`));
const short = (revision) => revision.slice(0, 7);
const offered = ({ stderr }) => /To sync exactly this: flotilla (.*)/.exec(stderr)[1];
const settled = (run, revision) =>
  run.until(
    ({ operation, status }) =>
      !operation &&
      status.operationState?.phase === "Succeeded" &&
      status.operationState.syncResult.revision === revision,
  );

async function existing(prefix) {
  const all = await world.objects.list("ConfigMap", world.cluster.namespace);
  return all
    .filter(({ metadata }) => metadata.name.startsWith(`${prefix}-`) && !metadata.deletionTimestamp)
    .map(({ metadata }) => metadata.name);
}

const open = (name, tab = "tree") =>
  openPage(browser, `${coordinator.url}/apps/view?name=${name}&tab=${tab}`);

/** Presses a button, and returns its dialog once that can be confirmed. */
async function ask(page, label) {
  await button(page, label).click();
  const dialog = page.getByRole("dialog");
  await button(dialog, label).waitFor();
  return dialog;
}

/** Runs a command on a terminal, up to its question. `agree` answers it, and waits for the end. */
async function onTerminal(line) {
  const command = `${await commandOf("current")} ${line} --kubeconfig ${world.kubeconfig} --namespace ${world.namespace}`;
  const child = spawn("script", ["-qec", command, "/dev/null"], { env: { ...process.env, ...env } });
  onTestFinished(() => void child.kill());
  let output = "";
  child.stdout.on("data", (chunk) => (output += chunk));
  const ended = new Promise((resolve) => child.once("close", resolve));
  await waitFor("the question", () => {
    if (!output.includes("[y/N]")) throw new Error(output);
    return true;
  });
  return {
    shown: output,
    async agree() {
      child.stdin.write("y\n");
      return { code: await ended, output };
    },
  };
}

describe("a sync deploys the commit that was reviewed", () => {
  async function changed(name, options) {
    const [first, ...others] = maps(name, 3);
    const run = await Scenario.start(world, name, [first, ...others], options);
    await (options === MANUAL ? run.sync() : run.deployed());
    const edited = { ...first, data: { at: "b" } };
    const reviewed = await run.push([edited, others[0]]);
    return { run, reviewed, moveOn: () => run.push([edited]) };
  }

  test("in the dashboard", async () => {
    const { run, reviewed, moveOn } = await changed("page", MANUAL);
    const page = await open("page", "diff");
    await page.getByText(`Compared with Git at ${short(reviewed)}`).waitFor();
    const dialog = await ask(page, "Sync");
    await dialog.getByLabel("Prune").check();
    await moveOn();
    await dialog.getByText("Git has moved").waitFor();
    expect(await dialog.innerText()).toContain(`Deploys revision ${short(reviewed)}`);
    expect(await dialog.getByRole("region", { name: "Deletes 1 resource" }).innerText()).toMatch(/page-2$/);
    await button(dialog, "Sync").click();

    await settled(run, reviewed);
    expect(await existing("page")).toEqual(["page-0", "page-1"]);
    await page.getByRole("link", { name: "Last sync" }).click();
    await page.locator("header", { hasText: "Succeeded" }).getByText(short(reviewed)).waitFor();
  });

  test("or is refused, where a commit has replaced the diff on the page", async () => {
    const { moveOn } = await changed("swap", MANUAL);
    const page = await open("swap", "diff");
    await page.getByText("Compared with Git").waitFor();
    const next = short(await moveOn());
    await page.getByText("Git has moved since you opened this diff").waitFor();
    const dialog = await ask(page, "Sync");
    expect(await dialog.innerText()).toContain(`to ${next} since you opened the diff`);
    expect(await button(dialog, "Sync").isDisabled()).toBe(true);
    await button(dialog, "Cancel").click();
    await button(page, "I have read it").click();
    await (await ask(page, "Sync")).getByText(`Deploys revision ${next}`).waitFor();
  });

  test("by the command that the diff offers, while the id alone is refused", async () => {
    const { run, reviewed, moveOn } = await changed("offer", MANUAL);
    const command = offered(await cli("app diff offer"));
    expect(command).toContain(`--namespace ${world.namespace}`);
    expect(await cli("app sync offer --plan nope")).toMatchObject({ code: 2 });
    await moveOn();
    expect(await cli(command.replace(/--revision \w+ /, ""))).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/has moved since the review/),
    });
    expect(await existing("offer")).toHaveLength(3);
    expect(await cli(command)).toMatchObject({ code: 0 });
    await settled(run, reviewed);
    expect(await existing("offer")).toEqual(["offer-0", "offer-1"]);
  });

  test("with --preview-changes", async () => {
    const { reviewed, moveOn } = await changed("preview", MANUAL);
    const { shown, agree } = await onTerminal("app sync preview --prune --preview-changes");
    expect(shown).toMatch(
      new RegExp(
        `deploys ${short(reviewed)}[\\s\\S]*\\+  at: b[\\s\\S]*It deletes 1 resource:\\s+ConfigMap \\S+/preview-2`,
      ),
    );
    await moveOn();
    expect(await agree()).toMatchObject({ code: 0 });
    expect(await existing("preview")).toEqual(["preview-0", "preview-1"]);
  });

  test("and an automated app's is refused once Git has moved", async () => {
    const { run, reviewed, moveOn } = await changed("auto", { syncPolicy: { automated: {} } });
    await settled(run, reviewed);
    const command = offered(await cli("app diff auto"));
    const page = await open("auto");
    const dialog = await ask(page, "Sync");
    await dialog.getByLabel("Prune").check();
    const refusal = new RegExp(`Git has moved to ${short(await moveOn())}`);
    await button(dialog, "Sync").click();
    await page.getByText(refusal).waitFor();
    expect(await cli(command)).toMatchObject({ code: 1, stderr: expect.stringMatching(refusal) });
    expect(await existing("auto")).toHaveLength(3);

    expect(await cli(offered(await cli("app diff auto")))).toMatchObject({ code: 0 });
    expect(await existing("auto")).toEqual(["auto-0"]);
  });

  test("for several sources", async () => {
    const repos = await Promise.all(["left", "right"].map((name) => world.git.createRepository(name)));
    const commit = (index, length) => repos[index].commit({ "app/all.yaml": maps(`pair-${index}`, length) });
    await Promise.all([commit(0, 3), commit(1, 3)]);
    const sources = repos.map(({ url }) => ({ repoURL: url, path: "app", targetRevision: "main" }));
    await world.apps.create("pair", { ...MANUAL, spec: { sources } });
    await world.apps.sync("pair");
    const finished = (revisions) =>
      world.apps.waitFor(
        "pair",
        ({ operation, status }) =>
          !operation && `${status.operationState?.syncResult?.revisions}` === `${revisions}`,
      );

    const first = await Promise.all([commit(0, 2), commit(1, 4)]);
    const command = offered(await cli("app diff pair --refresh"));
    const second = [first[0], await commit(1, 2)];
    expect(await cli(command)).toMatchObject({ code: 0 });
    await finished(first);
    expect(await existing("pair")).toHaveLength(6);

    await world.apps.refresh("pair");
    const dialog = await ask(await open("pair"), "Sync");
    expect(await dialog.innerText()).toContain(second.map(short).join(", "));
    await dialog.getByLabel("Prune").check();
    await commit(0, 1);
    await button(dialog, "Sync").click();
    await finished(second);
    expect(await existing("pair")).toEqual(["pair-0-0", "pair-0-1", "pair-1-0", "pair-1-1"]);
    expect(await cli("app diff pair --revision main")).toMatchObject({
      stderr: expect.stringMatching(/has 2 sources/),
    });
    expect((await cli("app diff pair --revisions main --source-positions 1")).stdout).toMatch(
      /pair-0-1 \(prune\)/,
    );
  });
});

describe("a held deletion", () => {
  test.each([
    ["cli", async (name) => expect(await cli(`app approve ${name} --yes`)).toMatchObject({ code: 0 })],
    [
      "page",
      async (name) => {
        const page = await open(name);
        await button(await ask(page, "Approve"), "Approve").click();
        await page.getByText("approved", { exact: true }).waitFor();
      },
    ],
  ])("that was reverted and then approved by the %s is held again", async (how, approve) => {
    const name = `late${how}`;
    const run = await Scenario.start(world, name, maps(name, 14));
    await run.deployed();
    await run.push(maps(name, 2));
    await run.until({ condition: /prune 12 of 14/ });
    const revision = await run.commit(maps(name, 14));
    await approve(name);
    const { status } = await run.until({ sync: "Synced", revision });
    expect(status.history).toHaveLength(1);

    await run.push(maps(name, 2));
    await run.until({ condition: /prune 12 of 14/ });
    expect(await existing(name)).toHaveLength(14);
  });

  test("of an app lists all that goes with it", async () => {
    const manifests = [...maps("three", 2), configMap("three-asks", {}, withOptions("Delete=confirm"))];
    const run = await Scenario.start(world, "three", manifests, CASCADING);
    await run.deployed();
    const early = await onTerminal("app delete three");
    expect(early.shown).toContain("Delete three, with 3 resources");
    await run.deployed(
      await run.push([
        ...manifests,
        configMap("three-stays", {}, withOptions("Delete=false")),
        configMap("three-new"),
      ]),
    );
    expect(await early.agree()).toMatchObject({
      code: 1,
      output: expect.stringMatching(/three-new would now go too/),
    });

    await run.deployed(
      await run.push([...manifests, configMap("three-stays", {}, withOptions("Delete=false"))]),
    );
    const { shown, agree } = await onTerminal("app delete three");
    expect(shown).toMatch(
      /deletes 3 resources[\s\S]*Kept: ConfigMap \S+three-stays, because it has Delete=false/,
    );
    expect(await agree()).toMatchObject({ code: 0 });
    await run.deletionHeld(/confirmation/);
    expect((await cli("app approve three")).stderr).toContain("Delete 3 resources, and the app three?");
    const dialog = await ask(await open("three"), "Approve");
    expect(await dialog.innerText()).toMatch(
      /^Delete 3 resources from .*, and the app three\?[\s\S]*three-0[\s\S]*three-1[\s\S]*three-asks[\s\S]*Keeps 1 resource/,
    );
    await button(dialog, "Approve").click();
    await run.appGone();
    expect(await existing("three")).toEqual(["three-stays"]);
  });

  test("has one count, without the protected object, and a sync by hand shows it", async () => {
    const run = await Scenario.start(world, "big", [
      ...maps("big", 80),
      configMap("big-safe", {}, withOptions("Prune=false")),
    ]);
    await run.deployed();
    const revision = await run.push(maps("big", 2));
    await run.until({ condition: /prune 78 of 80/ });

    for (const line of ["app approve big --dry-run", "app get big", "why big"])
      expect([...new Set((await cli(line)).stdout.match(/\d+ of \d+ (?=obj|res)/g))]).toEqual(["78 of 80 "]);
    const review = (await cli("app approve big --dry-run", { FLOTILLA_SERVER: "" })).stdout;
    expect(review.match(/^ {2}ConfigMap /gm)).toHaveLength(78);
    expect((await cli("app diff big")).stdout.match(/\(prune\)/g)).toHaveLength(78);
    expect((await onTerminal("app sync big --prune")).shown).toMatch(
      /Held for approval: .*78 of 80[\s\S]*It deletes 78 resources[\s\S]*big-safe, because it has Prune=false/,
    );

    const page = await open("big");
    const sync = await ask(page, "Sync");
    await sync.getByLabel("Prune").check();
    expect(await sync.innerText()).toMatch(
      /held for approval[\s\S]*78 of 80[\s\S]*Deletes 78 resources[\s\S]*big-79[\s\S]*big-safe: it has Prune=false/,
    );
    await shoot(page, "sync-held");
    await button(sync, "Cancel").click();
    expect(await page.locator("main").innerText()).not.toMatch(/flotilla app|\b79 of|of 81/);
    const approval = await ask(page, "Approve");
    expect(await approval.innerText()).toMatch(/^Delete 78 resources/);
    await button(approval, "Approve").click();

    await settled(run, revision);
    expect(await existing("big")).toEqual(["big-0", "big-1", "big-safe"]);
    await page.locator(".notice", { hasText: "Prune=false" }).first().waitFor();
    expect(await page.locator("main").innerText()).not.toMatch(/sync window/);
    expect((await cli("why big")).stdout).toContain("Prune=false");
  });
});

test("a set's approval is refused once its hold has ended", async () => {
  const sets = new ApplicationSets(world);
  const listing = (length) => [
    { list: { elements: Array.from({ length }, (_, index) => ({ name: `n${index}` })) } },
  ];
  const apply = (length) => sets.apply("rows", listing(length));
  await apply(6);
  await sets.waitForApps("rows", 6);
  await apply(1);
  await sets.waitForCondition("rows", "DeletionsHeld");
  const { agree } = await onTerminal("appset approve rows");
  await apply(6);
  await waitFor("the hold to end", async () => !holdOf(await sets.get("rows")));

  expect(await agree()).toMatchObject({
    code: 1,
    output: expect.stringMatching(/no deletion in rows waits/),
  });
  await apply(1);
  await sets.waitForCondition("rows", "DeletionsHeld");
  expect(await sets.apps("rows")).toHaveLength(6);
});

test("a commit that adds only a hook says so in the diff", async () => {
  const run = await Scenario.start(world, "hooked", maps("hooked", 1), MANUAL);
  await run.sync();
  await run.push([...maps("hooked", 1), job("hooked-migrate", { annotations: hook("PreSync") })]);

  expect(await cli("app diff hooked")).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/runs these hooks:\n {2}Job \S+hooked-migrate \(PreSync\)/),
  });
  const page = await open("hooked", "diff");
  await page
    .getByRole("region", { name: "A sync runs 1 hook" })
    .getByText("hooked-migrate (PreSync)")
    .waitFor();
  await shoot(page, "diff-hooks");
  expect(await page.getByText("No differences").count()).toBe(0);
  expect(await (await ask(page, "Sync")).innerText()).toContain("hooked-migrate (PreSync)");
});

test.each([
  ["cli", async (name) => expect(await cli(`app terminate ${name}`)).toMatchObject({ code: 0 })],
  ["page", async (name) => button(await ask(await open(name), "Terminate"), "Terminate").click()],
])(
  "an automated sync that the %s terminates stays stopped until its manifests change",
  async (how, terminate) => {
    const name = `stop${how}`;
    const slow = job(`${name}-hook`, { annotations: hook("PreSync"), simulate: "running" });
    await world.repo.commit({ [`${name}/all.yaml`]: [slow, ...maps(name, 1)] });
    await world.apps.create(name);
    const waits = ({ status }) => /completion of hook/.test(status?.operationState?.message ?? "");
    await world.apps.waitFor(name, waits);
    await world.repo.commit({ "README.md": name });
    await world.apps.refresh(name);
    await terminate(name);

    await world.apps.waitFor(name, { phase: "Failed", condition: /stays stopped/ });
    await world.repo.commit({ "README.md": `${name} again` });
    expect((await world.apps.refresh(name)).status.operationState.phase).toBe("Failed");
    expect((await cli(`why ${name}`)).stdout).toContain("stays stopped");

    await world.repo.commit({ [`${name}/all.yaml`]: [slow, ...maps(name, 2)] });
    await world.apps.refresh(name);
    await world.apps.waitFor(name, waits);
  },
);

test("a dry run is marked as one, and leaves the failed sync in view", async () => {
  const failing = job("dry-hook", { annotations: hook("PreSync"), simulate: "fail" });
  const run = await Scenario.start(world, "dry", [failing, ...maps("dry", 1)], MANUAL);
  const { message } = await run.sync();

  const { stdout } = await cli("app sync dry --dry-run");
  expect(stdout).toMatch(/dry-hook \(PreSync hook\).*NotRun/);
  expect(stdout).toContain("(dry run)");
  for (const line of ["app get dry", "why dry"]) expect((await cli(line)).stdout).toContain(message);

  const page = await open("dry", "sync");
  const dialog = await ask(page, "Sync");
  await dialog.getByLabel("Dry run").check();
  await button(dialog, "Sync").click();
  await run.until(
    ({ operation, status }) =>
      !operation && status.operationState?.operation.initiatedBy.username === "local-user",
  );
  await page.locator("header", { hasText: "Dry run" }).getByText("local-user").waitFor();
  await page.getByRole("row", { name: /dry-hook.*NotRun/ }).waitFor();
  await shoot(page, "dry-run");
  await page.getByRole("region", { name: "Last real sync" }).getByText(message).waitFor();
  await page.locator(".notice", { hasText: message }).first().waitFor();
});

describe("a diff", () => {
  test("covers several apps and another revision, masks Secrets, and writes nothing", async () => {
    const secret = (password) => ({
      apiVersion: "v1",
      kind: "Secret",
      metadata: { name: "team-login" },
      stringData: { password },
    });
    const files = (at) => ({
      "team-a/all.yaml": [configMap("team-a", { at }), secret(`${at}-password`)],
      "team-b/all.yaml": [configMap("team-b")],
    });
    const old = await world.repo.commit(files("old"));
    await world.repo.commit(files("new"));
    for (const name of ["team-a", "team-b"]) {
      await world.apps.create(name, { ...MANUAL, metadata: { labels: { team: "t" } } });
      await world.apps.sync(name);
    }
    const before = await world.apps.waitFor("team-a");

    expect(await cli("app diff team-a team-b")).toMatchObject({ code: 0, stdout: "" });
    const { code, stdout } = await cli(`app diff -l team=t --revision ${old}`);
    expect([code, stdout]).toEqual([
      1,
      expect.stringMatching(/^##### team-a[\s\S]*- {2}at: new\n\+ {2}at: old[\s\S]*team-login \(update\)/),
    ]);
    expect(stdout).not.toMatch(
      new RegExp(`team-b|-password|${btoa("old-password")}|${btoa("new-password")}`),
    );
    expect(JSON.parse((await cli(`app diff -l team=t --revision ${old} -o json`)).stdout)).toMatchObject([
      { name: "team-a", plan: { revisions: [old] } },
      { name: "team-b", items: [] },
    ]);
    expect(await cli("app diff team-a --revision nowhere")).toMatchObject({
      code: 4,
      stderr: expect.stringContaining("nowhere"),
    });
    expect(await cli("app diff team-a absent")).toMatchObject({
      code: 4,
      stderr: expect.stringMatching(/team-a does not differ[\s\S]*no application "absent"/),
    });
    expect((await world.apps.get("team-a")).status.sync).toEqual(before.status.sync);
  });

  test("that is larger than one message is whole", async () => {
    const large = Array.from({ length: 12 }, (_, index) =>
      configMap(`large-${index}`, { text: "x".repeat(150_000) }),
    );
    const run = await Scenario.start(world, "large", large, MANUAL);
    await run.until({ sync: "OutOfSync" });
    for (const query of ["", "?revision=main"]) {
      const { total, plan } = apiDiffSchema.parse(await coordinator.json(api("large", `/diff${query}`)));
      expect([total, plan.changes.length]).toEqual([12, 12]);
    }
  });

  // Last, since it leaves the world without its shard for a while.
  test("and a bound sync work from the status while the shard is away", async () => {
    const run = await Scenario.start(world, "away", maps("away", 3), MANUAL);
    await run.sync();
    const reviewed = await run.push(maps("away", 2));
    await shard.kill();
    const plan = apiPlanSchema.parse(await coordinator.json(api("away", "/plan")));
    expect(plan).toMatchObject({
      revisions: [reviewed],
      deletions: [{ name: "away-2" }],
      caveat: expect.stringMatching(/lists no hooks/),
    });
    const command = offered(await cli("app diff away"));
    await run.commit(maps("away", 1));
    expect(await cli(`${command} --async`)).toMatchObject({ code: 0 });
    await shard.restart();
    await settled(run, reviewed);
    expect(await existing("away")).toEqual(["away-0", "away-1"]);
  });
});
