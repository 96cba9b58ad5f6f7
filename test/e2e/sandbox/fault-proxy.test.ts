import { Kinds } from "@flotilla/kube";
import { describe, expect, test } from "vitest";
import { closeAfterTest, configMap, Objects, waitFor, worldForFile } from "../../support/index.ts";

const world = await worldForFile({ clusters: 0 });
const { namespace } = world;

describe.for([
  { http1Only: false, httpVersion: "2.0" },
  { http1Only: true, httpVersion: "1.1" },
])("over HTTP/$httpVersion", ({ http1Only, httpVersion }) => {
  async function setUp() {
    const proxy = await world.faultProxy({ http1Only });
    const { client } = closeAfterTest(new Objects(proxy.access));
    return { proxy, client, list: () => client.listPage(Kinds.configMap, { namespace, retries: 0 }) };
  }

  async function openWatch(client) {
    const { resourceVersion } = await client.list(Kinds.configMap, { namespace });
    const seen = [];
    let onOpen = () => {};
    const opened = new Promise((resolve) => {
      onOpen = resolve;
    });
    const read = async () => {
      for await (const { type, object } of client.watch(Kinds.configMap, {
        namespace,
        resourceVersion,
        onOpen,
      })) {
        if (type !== "BOOKMARK") seen.push(`${type} ${object.metadata.name}`);
      }
    };
    const ended = read().catch((error) => error.code);
    await opened;
    return { seen, ended };
  }

  const named = (name) => `${name}-${httpVersion}`;

  test("requests pass and are recorded", async () => {
    const { proxy, list } = await setUp();
    expect((await list()).items.map(({ metadata }) => metadata.name)).toContain("argocd-cm");
    expect(proxy.requests).toMatchObject([
      {
        verb: "list",
        resource: "configmaps",
        namespace,
        status: 200,
        userAgent: "flotilla-sandbox",
        httpVersion,
      },
    ]);
  });

  test("a refusal lasts for as many requests as asked", async () => {
    const { proxy, list } = await setUp();
    proxy.refuse(429, { verb: "list" }, { times: 1, retryAfterSeconds: 7 });
    await expect(list()).rejects.toMatchObject({ code: "TooManyRequests", retryAfterMs: 7000 });
    await list();
  });

  test("a hung request goes on when the fault is cleared", async () => {
    const { proxy, list } = await setUp();
    const fault = proxy.hang({ verb: "list" });
    const answer = list();
    await waitFor("the list to arrive", () => fault.hits === 1);
    expect(proxy.requests[0].status).toBeUndefined();
    fault.clear();
    await answer;
  });

  test("a write whose reply is lost still happens", async () => {
    const { proxy, client } = await setUp();
    proxy.loseReplies({ verb: "create" });
    const object = { ...configMap(""), metadata: { name: named("unanswered"), namespace } };
    await expect(client.create(Kinds.configMap, object)).rejects.toMatchObject({ code: "Unreachable" });
    expect(await world.objects.find("ConfigMap", namespace, named("unanswered"))).toBeDefined();
  });

  test("a watch loses chosen events, or all of them, and can be expired or cut", async () => {
    const { proxy, client } = await setUp();
    const silenced = await openWatch(client);
    expect(proxy.silenceWatches()).toBe(1);
    const lossy = await openWatch(client);
    const fault = proxy.dropEvents(({ type }) => type === "DELETED");
    await world.objects.create(configMap(named("first")), namespace);
    await world.objects.delete("ConfigMap", namespace, named("first"));
    await world.objects.create(configMap(named("last")), namespace);
    await waitFor("the last event", () => lossy.seen.length === 2);
    expect(lossy.seen).toEqual([`ADDED ${named("first")}`, `ADDED ${named("last")}`]);
    expect([fault.hits, silenced.seen]).toEqual([1, []]);

    proxy.expireWatches();
    expect(await lossy.ended).toBe("Expired");
    const { ended } = await openWatch(client);
    proxy.cut();
    expect(await ended).toBe("Unreachable");
  });
});
