import { FakeClock } from "@flotilla/runtime";
import { expect, test } from "vitest";
import { ClusterSchemas } from "./cluster-schemas.ts";
import { SchemaStore } from "./store.ts";

const { signal } = new AbortController();
const [INDEX, DOCUMENT] = ["/openapi/v3", "/openapi/v3/apis/example.com/v1"];

/** A server that publishes one kind, named as its hash. */
function cluster(store, clock, hash = "A") {
  const server = { hash, requests: [], fault: undefined };
  const getJson = async (path) => {
    server.requests.push(path);
    await server.fault?.(path);
    if (path === INDEX)
      return { paths: { "apis/example.com/v1": { serverRelativeURL: `${DOCUMENT}?hash=${server.hash}` } } };
    const kinds = [{ group: "example.com", version: "v1", kind: server.hash }];
    return { components: { schemas: { one: { properties: {}, "x-kubernetes-group-version-kind": kinds } } } };
  };
  const schemas = new ClusterSchemas({ getJson }, store, clock);
  const kinds = async () => [...(await schemas.get("example.com/v1", signal)).kinds.keys()];
  return { server, schemas, kinds };
}

test("clusters with the same hash download a document once between them", async () => {
  const [store, clock] = [new SchemaStore(), new FakeClock()];
  const clusters = ["A", "A", "B"].map((hash) => cluster(store, clock, hash));
  expect(clusters[0].server.requests).toEqual([]);
  const kinds = await Promise.all([...clusters, ...clusters].map((one) => one.kinds()));
  expect(kinds.join("")).toBe("AABAAB");
  expect(clusters.map(({ server }) => server.requests)).toEqual([
    [INDEX, DOCUMENT],
    [INDEX],
    [INDEX, DOCUMENT],
  ]);
});

test("a CRD's schema is noticed even if it is published after the event", async () => {
  const clock = new FakeClock();
  const { server, schemas, kinds } = cluster(new SchemaStore(), clock);
  await kinds();
  schemas.invalidate();
  expect(await kinds()).toEqual(["A"]);
  server.hash = "B";
  await clock.advance(60_000);
  expect(await kinds()).toEqual(["B"]);
  await clock.advance(60_000);
  server.requests.length = 0;
  await kinds();
  expect(server.requests).toEqual([]);
});

test("a cluster that hangs does not hold up another", async () => {
  const [store, clock] = [new SchemaStore(), new FakeClock()];
  const [hung, sound] = [cluster(store, clock), cluster(store, clock)];
  hung.server.fault = (path) => path === DOCUMENT && new Promise(() => {});
  void hung.kinds();
  await clock.advance(1);
  const kinds = sound.kinds();
  await clock.advance(3000);
  expect(await kinds).toEqual(["A"]);
});

test.each([INDEX, DOCUMENT])("a failure of %s is an error, and is not remembered", async (failing) => {
  const { server, schemas, kinds } = cluster(new SchemaStore(), new FakeClock());
  server.fault = (path) => path === failing && Promise.reject(new Error("503"));
  await expect(kinds()).rejects.toThrow("cannot load the OpenAPI schema of example.com/v1");
  server.fault = undefined;
  expect(await kinds()).toEqual(["A"]);
  expect(await schemas.get("unpublished.example.com/v1", signal)).toBeUndefined();
});
