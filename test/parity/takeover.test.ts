import { expect, test } from "vitest";
import { AUTOMATED, isInState, worldForTest } from "../support/index.ts";
import {
  addWatchedCluster,
  forgetViews,
  type Product,
  settle,
  startController,
  writesSince,
} from "../support/parity/controllers.ts";
import { sampleApp } from "../support/parity/sample-app.ts";

const APPS = Array.from({ length: 20 }, (_, index) => `app-${index}`);

test("Flotilla takes over 20 apps from Argo CD and hands them back, with no write either time", async () => {
  const world = await worldForTest({ clusters: 0 });
  const proxy = await addWatchedCluster(world);
  const commit = (release: 1 | 2): Promise<string> =>
    world.repo.commit(
      Object.fromEntries(APPS.map((name) => [`${name}/all.yaml`, sampleApp(name, release, 0)])),
    );
  const deployed = async (revision: string): Promise<void> => {
    await Promise.all(APPS.map((name) => world.apps.requestRefresh(name)));
    const state = { sync: "Synced", health: "Healthy", phase: "Succeeded", revision } as const;
    for (const name of APPS) await world.apps.waitFor(name, state, { timeoutMs: 240_000 });
  };
  const takeOver = async (product: Product, revision: string) => {
    // Without the old verdict, Synced can only be the new controller's own.
    await Promise.all(
      APPS.map((name) => world.apps.patch(name, { status: { sync: { status: "Unknown" } } })),
    );
    await forgetViews(world, APPS);
    const start = proxy.requests.length;
    const controller = await startController(world, product);
    const isSynced = (name: string) =>
      settle(world, name, (app) => isInState(app, { sync: "Synced", health: "Healthy", revision }));
    await Promise.all(APPS.map(isSynced));
    expect(writesSince(proxy, start), `writes by ${product}`).toEqual([]);
    for (const name of APPS) expect((await world.tree(name))?.nodes?.length).toBeGreaterThanOrEqual(5);
    return controller;
  };

  const first = await commit(1);
  for (const [index, name] of APPS.entries()) {
    const syncOptions = index % 4 === 0 ? ["ServerSideApply=true"] : undefined;
    await world.apps.create(name, { syncPolicy: { ...AUTOMATED, syncOptions } });
  }
  const argo = await startController(world, "Argo CD");
  await deployed(first);
  await argo.stop();
  expect(writesSince(proxy, 0).length).toBeGreaterThanOrEqual(5 * APPS.length);

  const flotilla = await takeOver("Flotilla", first);
  const second = await commit(2);
  await deployed(second);
  for (const { data } of await world.objects.list("ConfigMap", world.cluster.namespace)) {
    if (!Object.hasOwn(data as object, "ca.crt")) expect(data).toEqual({ kept: "2" });
  }
  await flotilla.stop();

  await takeOver("Argo CD", second);
  for (const { status } of await world.apps.list()) {
    expect(status?.history?.map(({ revision }) => revision)).toEqual([first, second]);
  }
}, 480_000);
