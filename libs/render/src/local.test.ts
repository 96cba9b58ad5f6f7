import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { childScope, systemClock as clock, parseFlags } from "@flotilla/runtime";
import { describe, expect, it, onTestFinished } from "vitest";
import { renderLimitFlags } from "./limits.ts";
import { renderLocal } from "./local.ts";

const limits = parseFlags(renderLimitFlags, [], {});
const HEAD = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n";
const CHART = { "Chart.yaml": "apiVersion: v2\nname: c\nversion: 1.0.0\n" };

function render(files, { path = ".", ...request } = {}) {
  const root = mkdtempSync(join(tmpdir(), "flotilla-source-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), content);
  }
  return renderLocal({ path: join(root, path), limits, clock, signal: childScope().signal, ...request });
}

it("keeps a Helm parameter x,,y as it is, and reads {p,q} as a list", async () => {
  const parameters = [
    { name: "text", value: "x,,y" },
    { name: "list", value: "{p,q}" },
  ];
  const files = { ...CHART, "templates/a.yaml": `${HEAD}values: {{ toJson .Values }}` };
  expect(await render(files, { source: { helm: { parameters } } })).toMatchObject([
    { values: { text: "x,,y", list: ["p", "q"] } },
  ]);
});

it("reads an octal mode, yes and a date as kubectl does", async () => {
  const [object] = await render({
    "a.yaml": `${HEAD}spec:\n  defaultMode: 0644\n  enabled: yes\n  date: 2024-01-01\n`,
  });
  expect(object.spec).toEqual({ defaultMode: 420, enabled: true, date: "2024-01-01" });
});

describe.each([
  ["a BOM and CRLF", (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`],
  ["UTF-16", (text) => Buffer.from(`\uFEFF${text.replaceAll("\n", "\r\n")}`, "utf16le")],
])("files saved with %s", (_, save) => {
  const two = `${HEAD}data:\n  a: |\n    é\n    b\n---\n${HEAD.replace("name: a", "name: b")}`;
  it.each([
    ["a directory", { "a.yaml": two }],
    [
      "Jsonnet",
      {
        "a.jsonnet": "[{apiVersion: 'v1', kind: 'A', text: |||\n  é\n|||}, import 'b.libsonnet']",
        "b.libsonnet": "{apiVersion: 'v1',\nkind: 'B'}",
      },
    ],
    ["a kustomization", { "kustomization.yaml": "resources:\n- a.yaml\n", "a.yaml": two }],
    ["a chart", { ...CHART, "values.yaml": "a: é\n", "templates/a.yaml": `${two}a: {{ .Values.a }}\n` }],
  ])("give the same objects in %s", async (_, files) => {
    const clean = await render(files);
    expect(clean).toHaveLength(2);
    expect(
      await render(Object.fromEntries(Object.entries(files).map(([name, text]) => [name, save(text)]))),
    ).toEqual(clean);
  });
});

it.each([
  [{ "a.yaml": Buffer.from(`${HEAD}data: {a: é}`, "latin1") }, /^a\.yaml:5: .*UTF-8/],
  [{ "a.yaml": HEAD.replace("name: a", "name: 12") }, /^a\.yaml:1: .*metadata\.name is not a string/],
  [{ "a.yaml": HEAD.replace("  name", "\tname") }, /^a\.yaml:4: tab/],
  [{ "a.json": "" }, /^a\.json.*not valid JSON/],
  [{ ...CHART, "templates/a.yaml": "replicas: 1" }, /^c\/templates\/a\.yaml: .*no kind/],
  [{ ".argocd-source.yaml": "directory: {recurse: maybe}" }, /^\.argocd-source\.yaml: directory\.recurse/],
])("names the place of fault %#", (files, message) => expect(render(files)).rejects.toThrow(message));

it("renders one file, and takes the Git work tree for the repository", async () => {
  expect(await render({ "a[1].yaml": HEAD, "b.yaml": HEAD }, { path: "a[1].yaml" })).toHaveLength(1);
  const files = {
    "app/kustomization.yaml": "resources: [../base]",
    "base/kustomization.yaml": "resources: [a.yaml]",
    "base/a.yaml": HEAD,
  };
  expect(await render({ ...files, ".git/HEAD": "" }, { path: "app" })).toHaveLength(1);
  await expect(render(files, { path: "app" })).rejects.toThrow(/outside the repository/);
});
