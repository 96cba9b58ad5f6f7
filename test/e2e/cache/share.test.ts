import { expect, test } from "vitest";
import { CONFIG_MAP, namesOf, only, startCaches, tracked } from "../../support/cache.ts";
import { configMap, namespaceManifest, waitFor, worldForTest } from "../../support/index.ts";

test("a share keeps its own namespaces, and never takes an object elsewhere for absent", async () => {
  const world = await worldForTest({ clusters: 0 });
  const { objects } = world;
  const [own, other, third] = ["own", "other", "third"].map((name) => world.unique(name));
  for (const namespace of [own, other, third]) {
    await objects.create(namespaceManifest(namespace));
    await objects.create(configMap("plain"), namespace);
    await waitFor("the root certificate", () => objects.find("ConfigMap", namespace, "kube-root-ca.crt"));
  }
  await objects.create(tracked(configMap("left-behind")), third);
  await objects.create(configMap("a-neighbours"), own);
  const proxy = await world.faultProxy();
  const share = {
    keeps: (one) => one === own,
    isClaimed: ({ name }) => name === "a-neighbours",
    fraction: () => 0.5,
  };
  const { cache, view, freshView } = startCaches().open(
    proxy.access,
    [own, other, third],
    only("ConfigMap"),
    undefined,
    share,
  );
  await cache.loaded;
  const counts = () => [cache.status().objects, cache.status().leftOut].join();
  expect(counts()).toBe("4,4");
  await objects.create(configMap("passing"), other);
  await waitFor("a new object to be counted", () => counts() === "4,5");
  await objects.delete("ConfigMap", other, "passing");
  await waitFor("its deletion to be counted", () => counts() === "4,4");

  const first = await freshView({ orphansIn: own });
  expect([namesOf(first.extra), namesOf(first.orphans), counts()]).toEqual([
    ["left-behind"],
    ["kube-root-ca.crt", "plain"],
    "6,2",
  ]);

  const request = {
    desired: ["plain", "missing"].map((name) => ({ ...CONFIG_MAP, namespace: other, name })),
  };
  const statesOf = ({ state, desired }) => [state, ...desired.map((one) => one.state)];
  const refusal = proxy.refuse(500, { verb: "list", namespace: other });
  expect(statesOf(await view(request))).toEqual(["failed", "unknown", "unknown"]);
  refusal.clear();
  expect(statesOf(await freshView(request))).toEqual(["fresh", "present", "absent"]);
  await objects.create(configMap("missing"), other);
  await waitFor(
    "the adopted namespace to be followed",
    async () => (await view(request)).desired[1].state === "present",
  );
});
