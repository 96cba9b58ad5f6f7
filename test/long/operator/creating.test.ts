import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { parseDurationMs } from "@flotilla/proto";
import { dumpYaml, parseYaml } from "@flotilla/yaml";
import { describe, expect, test } from "vitest";
import { onApplications, tokenWith } from "../../support/api-clients.ts";
import { findProgram, output, runFlotilla, worldForFile } from "../../support/index.ts";
import { createCertificate, createSshKey } from "../../support/sources/index.ts";

const world = await worldForFile();
const flotilla = (line, input?) => world.flotilla.cli(line.split(" "), { input });
const fails = (code, text) => ({ code, stderr: expect.stringContaining(text) });

async function file(name, content) {
  await writeFile(join(world.folder, name), content);
  return join(world.folder, name);
}

async function printedByBoth(ours, theirs, flags) {
  const env = { HOME: world.folder, KUBECONFIG: world.kubeconfig };
  const argo = await output(await findProgram("argocd"), `admin ${theirs} ${flags}`.split(" "), { env });
  const { stdout, stderr } = await runFlotilla(`${ours} ${flags} -o yaml`.split(" "));
  expect(stderr).toBe("");
  return [stdout, argo].map((text) => parseYaml(text.replace(/^---\n/m, "")));
}

const values = await file("values.yaml", "replicas: 2\n");
const key = await file("key", createSshKey());
const client = await createCertificate();
const [cert, certKey] = [await file("cert", client.cert), await file("cert-key", client.key)];
const GIT = "https://127.0.0.1:1/shop.git";

describe("the same flags as argocd's give the same object", () => {
  /** Argo CD prints no namespace, writes out empty structures, and escapes commas that its renderer would escape anyway. */
  const meaning = (value) =>
    JSON.parse(JSON.stringify(value), (name, field) => {
      if (name === "duration" || name === "maxDuration") return parseDurationMs(field);
      if (name === "metadata") return { ...field, namespace: undefined };
      if (name === "value") return field.replaceAll("\\,", ",");
      if (name === "automated") return { enabled: true, ...field };
      return field === null || (typeof field === "object" && Object.keys(field).length === 0)
        ? undefined
        : field;
    });

  test.each([
    "--path web --revision main -l team=shop --annotations note=a=b --set-finalizer --revision-history-limit 3",
    "--path . --sync-policy automated",
    "--path . --sync-policy auto --auto-prune --self-heal --allow-empty --sync-option CreateNamespace=true --sync-option Prune=confirm",
    "--path . --sync-policy none --sync-retry-limit 4",
    "--path . --sync-retry-limit 9 --sync-retry-backoff-duration 1500ms --sync-retry-backoff-max-duration 25h --sync-retry-backoff-factor 3",
    "--helm-chart web --revision 1.x --release-name r --values a.yaml --values b.yaml --ignore-missing-value-files --helm-pass-credentials",
    "--path c --helm-set a=1 --helm-set b=x,y=z --helm-set a=2 --helm-set-string c=3 --helm-set-file d=d.txt --helm-skip-crds --helm-skip-tests",
    `--path c --values-literal-file ${values} --helm-namespace n --helm-kube-version 1.33 --helm-api-versions a/v1 --helm-skip-schema-validation`,
    "--path k --nameprefix a- --namesuffix=-z --kustomize-image web:2 --kustomize-image db=pg:17 --kustomize-replica web=3 --kustomize-namespace n",
    "--path k --kustomize-common-label a=b --kustomize-common-annotation c=d --kustomize-force-common-label --kustomize-force-common-annotation --kustomize-label-without-selector",
    "--path d --directory-recurse --directory-include *.yaml --directory-exclude x/*",
    "--path j --jsonnet-ext-var-str a=1 --jsonnet-ext-var-code b=2 --jsonnet-tla-str c=3 --jsonnet-tla-code d=4 --jsonnet-libs vendor",
  ])("app create %s", async (flags) => {
    const common = `web --repo ${GIT} --dest-name edge --dest-namespace shop --project shop`;
    const [ours, theirs] = await printedByBoth("app create", "app generate-spec", `${common} ${flags}`);
    expect(meaning(ours)).toEqual(meaning(theirs));
  });

  test.each([
    GIT,
    `${GIT} --username u --password p --project shop --insecure-skip-server-verification`,
    `${GIT} --bearer-token t`,
    `${GIT} --tls-client-cert-path ${cert} --tls-client-cert-key-path ${certKey}`,
    `git@127.0.0.1:shop.git --ssh-private-key-path ${key}`,
    "https://127.0.0.1:1/charts --type helm --name own --username u --password p",
    "127.0.0.1:1/charts --type helm --name own --enable-oci",
    "oci://127.0.0.1:1/web --type oci --insecure-oci-force-http",
  ])("repo add %s", async (flags) => {
    const [ours, theirs] = await printedByBoth("repo add", "repo generate-spec", flags);
    expect(ours.stringData).toEqual(theirs.stringData);
    expect(theirs.metadata).toMatchObject({ name: ours.metadata.name, labels: ours.metadata.labels });
  });

  test("the flags that argocd's generate-spec drops are kept, under Argo CD's keys", async () => {
    const flags = "--proxy http://127.0.0.1:1 --no-proxy localhost --depth 1 --force-http-basic-auth";
    expect(parseYaml((await flotilla(`repo add ${GIT} ${flags} -o yaml`)).stdout).stringData).toEqual({
      url: GIT,
      type: "git",
      proxy: "http://127.0.0.1:1",
      noProxy: "localhost",
      depth: "1",
      forceHttpBasicAuth: "true",
    });
  });
});

describe("app create on a hub", () => {
  const source = `--repo ${GIT} --path web`;
  const place = `--dest-name cluster-1 --dest-namespace ${world.cluster.namespace}`;

  test("it may be repeated, and changes a spec only with --upsert", async () => {
    const create = `app create web ${source} ${place}`;
    expect((await flotilla(`${create} --dry-run`)).stdout).toBe("web: would be created\n");
    expect((await flotilla(`${create} -l a=1 --sync-policy auto`)).stdout).toBe("web: created\n");
    expect((await flotilla(`${create} -l a=1 --sync-policy auto`)).stdout).toBe("web: unchanged\n");
    expect(await flotilla(`${create} -l b=2`)).toMatchObject(fails(1, "--upsert"));
    expect((await flotilla(`${create} -l b=2 --upsert`)).stdout).toBe("web: updated\n");
    const { metadata, spec } = await world.apps.get("web");
    expect([metadata.labels, spec.syncPolicy]).toEqual([{ a: "1", b: "2" }, undefined]);
  });

  test("what no shard could deploy is refused", async () => {
    await world.project("narrow", { sourceRepos: ["https://127.0.0.1:1/other"] });
    for (const [flags, reason] of [
      ["--dest-name clutser-1", 'did you mean "cluster-1"'],
      [`${place} --project absent`, 'project "absent" does not exist'],
      [`${place} --project narrow`, "is not permitted in project 'narrow'"],
      ["--dest-name cluster-1 --dest-namespace elsewhere", "is registered only for the namespaces"],
      [`${place} -N default`, "application.namespaces"],
    ])
      expect(await flotilla(`app create refused ${source} ${flags}`)).toMatchObject(fails(1, reason));
    expect(await world.objects.find("Application", world.namespace, "refused")).toBeUndefined();
  });

  test("a file with one bad app creates none", async () => {
    const [good, bad] = [world.apps.manifest("good"), world.apps.manifest("bad")];
    const yaml = (...apps) => apps.map((app) => dumpYaml(app)).join("---\n");
    expect(
      await flotilla("app create -f -", yaml(good, { ...bad, spec: { ...bad.spec, syncPolcy: {} } })),
    ).toMatchObject(fails(1, "spec.syncPolcy"));
    expect(await flotilla("app create -f -", yaml(good, { ...bad, spec: {} }))).toMatchObject(
      fails(2, "spec.destination"),
    );
    expect(await flotilla("app create -f - --path x", yaml(good))).toMatchObject(fails(2, "--path"));
    expect((await flotilla("app create -f -", yaml(good, bad))).stdout).toBe("good: created\nbad: created\n");
  });

  test("someone with rights on apps alone can create one and read the history, and is told what was not checked", async () => {
    const token = await tokenWith(world, "developer", [onApplications("get", "list", "create")]);
    const connection = `--kubeconfig ${await world.kubeconfigFor({ token })} -n ${world.namespace}`;
    const run = (line) => runFlotilla(`${connection} ${line}`.split(" "));
    expect(await run(`app create theirs ${source} ${place}`)).toMatchObject(fails(0, "were not checked"));
    expect(await run("history")).toMatchObject(fails(0, "No deployments found"));
  });
});

test("a selector is refused with exit code 2 exactly where the hub would refuse it", async () => {
  const selectors = [
    ...[
      "a",
      "!a",
      "a=",
      "a==b",
      "a != b",
      "a in (b, c),!d",
      "a notin (b)",
      "a in ()",
      "a in (b,)",
      "a>1",
      "x.io/a=b",
    ],
    ...[
      "=b",
      "a=b,",
      "a=b c",
      "a===b",
      "a in b",
      "a in (b",
      "a in (b c)",
      "!a=b",
      "a>b",
      "a=-b",
      "a/b/c",
      "X.io/a",
      `a=${"b".repeat(64)}`,
    ],
  ];
  for (const selector of selectors) {
    const expected = await world.objects.list("Application", world.namespace, selector).then(
      () => 0,
      () => 2,
    );
    expect((await world.flotilla.cli(["app", "list", "-l", selector])).code, selector).toBe(expected);
  }
});
