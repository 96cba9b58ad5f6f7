import { get } from "node:http";
import { describe, expect, test } from "vitest";
import { onApplications, streamOf, tokenWith } from "../../support/api-clients.ts";
import { runFlotilla, waitFor, worldForFile } from "../../support/index.ts";

const world = await worldForFile();
const tokens = {
  nobody: await tokenWith(world, "nobody", []),
  viewer: await tokenWith(world, "viewer", [onApplications("get", "list")]),
  leaver: await tokenWith(world, "leaver", [onApplications("get", "list")]),
  owner: await tokenWith(world, "owner", [{ ...onApplications("get", "patch"), resourceNames: ["web"] }]),
  operator: await tokenWith(world, "operator", [
    { apiGroups: ["flotilla"], resources: ["fleet"], verbs: ["update"] },
  ]),
};
await Promise.all(["web", "db"].map((name) => world.apps.create(name, { syncPolicy: {} })));
// The flag asks on loopback for what any other address gets unasked.
const [guarded, open] = await Promise.all([
  world.flotilla.start("coordinator", { args: ["--api-auth", "token"] }),
  world.flotilla.start("coordinator"),
]);
await guarded.ready();

const apps = `/api/v1/apps/${world.namespace}`;
const call = (token, method, path) =>
  guarded.fetch(path, { method, headers: token ? { authorization: `Bearer ${token}` } : {} });

describe.concurrent("with tokens", () => {
  test("every route refuses no token, a bad token and too few rights", async () => {
    const { paths } = await (await call(tokens.nobody, "GET", "/api/v1/openapi.json")).json();
    const routes = Object.entries(paths).flatMap(([path, methods]) =>
      Object.keys(methods).map((method) => [
        method.toUpperCase(),
        path.replace("{namespace}", world.namespace).replace(/{\w+}/g, "db"),
      ]),
    );
    expect(routes.length).toBeGreaterThan(14);
    for (const [method, path] of routes) {
      const answers = await Promise.all(
        [undefined, "not-a-token", tokens.nobody].map((token) => call(token, method, path)),
      );
      const expected = [401, 401, path.endsWith("/session") ? 200 : 403];
      expect([path, ...answers.map(({ status }) => status)]).toEqual([path, ...expected]);
    }
    const { operation, metadata } = await world.apps.get("db");
    expect([operation, metadata.annotations]).toEqual([undefined, undefined]);
  });

  test.each([
    ["viewer", "GET", "/api/v1/fleet", 200],
    ["viewer", "GET", "/api/v1/apps", 200],
    ["viewer", "GET", `${apps}/web`, 200],
    ["viewer", "GET", "/api/v1/apps?namespace=default", 403],
    ["viewer", "GET", `${apps}/web/diff?revision=other`, 403],
    ["viewer", "GET", `${apps}/web/plan?revision=other`, 403],
    ["viewer", "POST", `${apps}/web/sync`, 403],
    ["viewer", "POST", "/api/v1/fleet/shards/none/drain", 403],
    ["owner", "GET", `${apps}/web`, 200],
    ["owner", "GET", `${apps}/db`, 403],
    ["owner", "POST", `${apps}/db/sync`, 403],
    ["operator", "POST", "/api/v1/fleet/shards/none/drain", 404],
  ])("%s: %s %s answers %i", async (who, method, path, status) => {
    // A leader may not have been chosen yet.
    const answer = await waitFor("an answer", () =>
      call(tokens[who], method, path).then((one) => (one.status === 503 ? undefined : one)),
    );
    expect(answer.status).toBe(status);
  });

  test("a sync is recorded under the caller's name", async () => {
    expect((await call(tokens.owner, "POST", `${apps}/web/sync`)).status).toBe(202);
    const { operation } = await world.apps.get("web");
    expect(operation.initiatedBy.username).toBe(`system:serviceaccount:${world.namespace}:owner`);
  });

  test("the session says what the caller may do", async () => {
    expect(await (await call(tokens.viewer, "GET", "/api/v1/session")).json()).toMatchObject({
      authentication: "token",
      can: { viewFleet: true, viewApps: true, manageApps: false, manageFleet: false },
    });
  });

  test.each(["/healthz", "/readyz", "/metrics"])("%s needs no token", async (path) => {
    expect((await call(undefined, "GET", path)).status).toBe(200);
  });

  test("a stream ends when its reader loses the right to it", async () => {
    let last = {};
    for await (const event of streamOf(guarded, "apps", tokens.leaver)) {
      if (!last.event) await world.objects.delete("RoleBinding", world.namespace, "leaver");
      last = event;
    }
    expect(last).toMatchObject({ event: "error", data: { error: { code: "forbidden" } } });
  });

  test.each([
    ["", 4, /^flotilla: a bearer token .* is required: set FLOTILLA_AUTH_TOKEN\n$/],
    [
      "nobody",
      4,
      /^flotilla: system:serviceaccount:.*:nobody may not list applications.argoproj.io in .*\n$/,
    ],
    ["viewer", 0, /^$/],
  ])("the CLI as %j exits with %i", async (who, code, stderr) => {
    const result = await runFlotilla(["fleet", "status", "--server", guarded.url], {
      env: { FLOTILLA_AUTH_TOKEN: tokens[who] },
    });
    expect(result).toMatchObject({ code, stderr: expect.stringMatching(stderr) });
  });
});

test.each([
  [{}, 200],
  [{ origin: open.url }, 200],
  [{ origin: "https://example.com" }, 403],
  [{ host: "example.com" }, 403],
])("on loopback, the headers %j answer %i", async (headers, status) => {
  const response = await new Promise((resolve, reject) =>
    get(`${open.url}/api/v1/fleet`, { headers }, resolve).on("error", reject),
  );
  expect(response.resume().statusCode).toBe(status);
});
