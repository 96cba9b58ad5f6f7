import { expect, test } from "vitest";
import { ClusterSet, parseClusterSecret } from "./clusters.ts";
import { parseRepositorySecret, RepositorySet } from "./repositories.ts";

const secret = (fields, name = "s") => ({
  metadata: { name },
  data: Object.fromEntries(
    Object.entries(fields).map(([key, value]) => [key, Buffer.from(value).toString("base64")]),
  ),
});
const clean = { name: "prod", server: "https://prod.test", config: '{"bearerToken":"hunter2"}' };

test("values saved by an editor read like clean ones", () => {
  const saved = {
    name: "prod\r\n",
    server: "\ufeffhttps://prod.test/\n",
    config: Buffer.from(`\ufeff${clean.config}\r\n`, "utf16le"),
  };
  expect(parseClusterSecret(secret(saved))).toEqual(parseClusterSecret(secret(clean)));
  expect(
    parseRepositorySecret(secret({ url: "u\n", password: " p \r\n", sshPrivateKey: "a\r\nb\r\n" })),
  ).toEqual({ url: "u", password: " p ", sshPrivateKey: "a\nb\n" });
});

test.each([
  [{ server: "" }, 'no "server"'],
  [{ server: "prod.test:6443" }, "not an http or https URL"],
  [{ config: '{"bearerToken": hunter2}' }, "not valid JSON"],
  [{ config: '{"tlsClientConfig":{"insecure":"false"}}' }, "insecure must be true or false"],
  [{ config: '{"execProviderConfig":{"args":[]}}' }, "command must be a string"],
  [{ clusterResources: "maybe" }, '"maybe" is not one of'],
])("a cluster Secret with %j names the cause and no credential", (fields, cause) => {
  const { message } = parseClusterSecret(secret({ ...clean, ...fields }));
  expect(message).toContain(cause);
  expect(message).not.toContain("hunter2");
});

test("a destination tells a malformed cluster from a missing or ambiguous one", () => {
  const all = [
    clean,
    { name: "bad", server: "https://bad.test", config: "{" },
    { name: "twin", server: "https://a.test" },
    { name: "twin", server: "https://b.test" },
  ];
  const set = new ClusterSet(
    all.map((fields, index) => parseClusterSecret(secret(fields, `s${index}`))),
    true,
  );
  const destinations = [
    { server: "https://prod.test/" },
    { name: "in-cluster" },
    { name: "bad" },
    { name: "twin" },
    { name: "prod", server: "x" },
  ];
  expect(destinations.map((one) => set.resolve(one).kind)).toEqual([
    "cluster",
    "cluster",
    "malformed",
    "invalid",
    "invalid",
  ]);
  expect(set.resolve({ name: "prd" }).message).toBe('cluster "prd" is not registered; did you mean "prod"?');
});

test.each([
  ["https://git.test/a/app.git", "team", "team"],
  ["https://git.test/a/app", "other", "shared"],
  ["https://git.test/a/private", "other", "org"],
  ["https://git.test/a/public", "other", "org"],
  ["https://git.test/b/x", "other", "host"],
  ["https://git.test.other.test/a/x", "other", undefined],
])("%s in project %s signs in as %s", (url, project, username) => {
  const set = new RepositorySet(
    [
      { url: "https://git.test/a/app", username: "shared" },
      { url: "https://git.test/a/app", username: "team", project: "team" },
      { url: "https://git.test/a/private", username: "team", project: "team" },
      { url: "https://git.test/a/public" },
    ],
    [
      { url: "https://git.test", username: "host" },
      { url: "https://git.test/a", username: "org" },
    ],
  );
  expect(set.credentialsFor(url, project)?.username).toBe(username);
});
