import type { KustomizeSource } from "@flotilla/proto";
import { deployment, service } from "../../support/manifests.ts";
import { echoChart, under } from "../../support/sources/index.ts";
import { yamlConfigMap as cm, type RenderCase } from "./case.ts";

const REPLICAS = "- {op: replace, path: /spec/replicas, value: 7}";
const FILES = {
  "base/kustomization.yml": "resources: [web.yaml]",
  "base/web.yaml": [
    deployment("web", { image: "registry.test:5000/web:1" }),
    deployment("db", { image: "db:1" }),
    service("web"),
  ],
  "component/kustomization.yaml":
    "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\nresources: [extra.yaml]",
  "component/extra.yaml": cm("extra"),
  "app/patch.yaml": "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: db}\nspec: {replicas: 4}",
};

function overlay(
  name: string,
  own: string,
  kustomize?: KustomizeSource,
  gives: RenderCase["gives"] = 3,
  more = {},
): RenderCase {
  const files = { ...FILES, "app/kustomization.yaml": `resources: [../base]\n${own}`, ...under("app", more) };
  return { name, files, source: { path: `${name}/app`, kustomize }, gives };
}

export const KUSTOMIZE_CASES: RenderCase[] = [
  overlay(
    "overlay",
    "patches: [{path: patch.yaml}]\nconfigMapGenerator: [{name: g, files: [k=a.txt, b.bin], envs: [a.env]}]",
    undefined,
    4,
    {
      "a.txt": "a\r\nb",
      "b.bin": Buffer.from([0xff, 0xfe, 0, 1]),
      "a.env": "A=1",
    },
  ),
  overlay(
    "old-fields",
    "Bases: [../component/../extra]\npatchesStrategicMerge: [patch.yaml]\npatchesJson6902: [{path: ops.yaml, target: {group: apps, version: v1, kind: Deployment, name: web}}]",
    undefined,
    4,
    {
      "ops.yaml": REPLICAS,
      "../extra/Kustomization": "configMapGenerator: [{name: e, literals: [a=b]}]",
    },
  ),
  overlay("transformers", "transformers: [t.yaml]\nreplacements: [{path: r.yaml}]", undefined, 3, {
    "t.yaml": "apiVersion: builtin\nkind: PatchTransformer\nmetadata: {name: t}\npath: patch.yaml",
    "r.yaml":
      "source: {kind: Service}\ntargets: [{select: {name: db}, fieldPaths: [metadata.labels.s], options: {create: true}}]",
  }),
  overlay("built-transformers", "transformers: [settings]", undefined, 3, {
    "settings/kustomization.yaml": "resources: [t.yaml]",
    "settings/t.yaml": "apiVersion: builtin\nkind: PatchTransformer\nmetadata: {name: t}\npath: patch.yaml",
  }),
  overlay("names", "namePrefix: old-", { namePrefix: "a-", nameSuffix: "-z", namespace: "other" }),
  overlay("images", "images: [{name: db, newName: old, newTag: '2'}]", {
    images: ["db:$ARGOCD_APP_REVISION_SHORT", "registry.test:5000/web=other:5000/web:3"],
  }),
  overlay("images-kept", "images: [{name: db, newName: old, newTag: '2'}]", {
    images: ["db=*:3", `registry.test:5000/web@sha256:${"a".repeat(64)}`],
  }),
  overlay("images-renamed", "images: [{name: db, newTag: '2'}]", {
    images: ["db=other:*", `registry.test:5000/web=w:4@sha256:${"a".repeat(64)}`],
  }),
  overlay("images-bare", "", { images: ["db"] }, /needs a tag/),
  overlay("replicas", "replicas: [{name: web, count: 2}]", {
    replicas: [
      { name: "web", count: 5 },
      { name: "db", count: "0" },
    ],
  }),
  overlay("labels", "commonLabels: {a: old, b: old}", {
    commonLabels: { a: "$ARGOCD_APP_NAME", c: "1" },
    forceCommonLabels: true,
  }),
  overlay("labels-clash", "commonLabels: {a: old}", { commonLabels: { a: "new" } }, /forceCommonLabels/),
  overlay("labels-only", "labels: [{pairs: {b: old}}]", {
    commonLabels: { a: "new" },
    labelWithoutSelector: true,
  }),
  overlay("labels-templates", "labels: [{pairs: {b: old}}]", {
    commonLabels: { a: "new" },
    labelWithoutSelector: true,
    labelIncludeTemplates: true,
  }),
  overlay("annotations", "commonAnnotations: {a: old}", {
    commonAnnotations: { a: "$ARGOCD_APP_NAME", url: "a:b,c", q: '"q"', empty: "" },
    forceCommonAnnotations: true,
  }),
  overlay("annotations-expanded", "", {
    commonAnnotations: { a: "$ARGOCD_APP_NAME" },
    commonAnnotationsEnvsubst: true,
  }),
  overlay("patches", "patches: [{path: patch.yaml}]", {
    patches: [{ patch: REPLICAS, target: { kind: "Deployment", name: "web" } }],
  }),
  overlay("components", "", { components: ["../component", "../none"], ignoreMissingComponents: true }, 4),
  overlay("components-missing", "", { components: ["../none"] }, /none/),
  overlay(
    "inflated",
    "helmCharts: [{name: echo, releaseName: r, namespace: n1, valuesFile: v.yaml}]",
    undefined,
    4,
    { ...under("charts/echo", echoChart("echo")), "v.yaml": "from: file" },
  ),
  overlay("restricted", "patches: [{path: ../base/web.yaml}]", undefined, /not in or below/),
  { ...overlay("linked-base", "components: [link]", undefined, 4), links: { "app/link": "../component" } },
  {
    name: "kustomize-first",
    files: { ...echoChart("echo"), "kustomization.yaml": "resources: [a.yaml]", "a.yaml": cm("a") },
    gives: 1,
  },
];
