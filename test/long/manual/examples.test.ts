import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { output, productRoot, worldForFile } from "../../support/index.ts";

// No service runs in this world, so nothing connects to the examples' addresses.
const world = await worldForFile({ clusters: 0 });
const folder = join(productRoot(), "examples/manifests");

function example(name) {
  return readFileSync(join(folder, name), "utf8").replace(
    "namespace: argocd",
    `namespace: ${world.namespace}`,
  );
}

function apply(name) {
  const args = ["--kubeconfig", world.kubeconfig, "apply", "--validate=strict", "-f", "-"];
  return output("kubectl", args, { input: example(name) });
}

async function flotilla(command, input) {
  const { code, stdout, stderr } = await world.flotilla.cli(command.split(" "), { input });
  expect(code, stdout + stderr).toBe(0);
  return stdout;
}

const applied = [];
for (const name of readdirSync(folder).sort()) applied.push((await apply(name)).trim());

test("the API server accepts every example, with no unknown field", () => {
  expect(applied).toEqual([
    "application.argoproj.io/catalog created",
    "applicationset.argoproj.io/checkout created",
    "secret/cluster-prod-eu created",
    "appproject.argoproj.io/shop created",
    "secret/repo-shop-deploy created",
  ]);
});

test("the cluster Secret registers a cluster with its labels", async () => {
  expect(JSON.parse(await flotilla("cluster list -l env=prod,ring=canary -o json"))).toMatchObject([
    { name: "prod-eu", server: "https://prod-eu.example.com:6443" },
  ]);
});

test("the repository Secret gives the project a login", async () => {
  expect(JSON.parse(await flotilla("repo list -o json"))).toMatchObject([
    { url: "https://git.example.com/shop/deploy.git", type: "git", project: "shop", login: "password" },
  ]);
});

test("the project admits the Application, and refuses it in another namespace", async () => {
  const app = example("application.yaml");
  expect(await flotilla("app create -f - --dry-run", app)).toBe("catalog: would be unchanged\n");
  const input = app.replace("namespace: shop", "namespace: kube-system");
  expect(await world.flotilla.cli(["app", "create", "-f", "-", "--dry-run"], { input })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("is not permitted in project 'shop'"),
  });
});

test("the set generates an app for the cluster, which a step selects", async () => {
  const [preview] = JSON.parse(await flotilla("appset preview - -o json", example("applicationset.yaml")));
  expect(preview.warning).toBeUndefined();
  expect(preview).toMatchObject({
    skipped: [],
    create: [
      {
        metadata: { name: "checkout-prod-eu", labels: { ring: "canary" } },
        spec: { project: "shop", destination: { name: "prod-eu", namespace: "shop" } },
      },
    ],
  });
});

test("doctor finds nothing in them that Flotilla does not support", async () => {
  expect(await flotilla("doctor")).toMatch(/\b(0|no) blockers/i);
});
