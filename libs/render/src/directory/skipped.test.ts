import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { childScope, systemClock as clock, parseFlags } from "@flotilla/runtime";
import { expect, onTestFinished, test } from "vitest";
import { renderLimitFlags } from "../limits.ts";
import { renderLocal } from "../local.ts";

const GOOD = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n";
const passedOver = (name, reason) => `${name} was passed over, because ${reason}`;

test.each([
  [{ "a.yaml": GOOD.replace("kind", "Kind") }, [passedOver("a.yaml", 'it has "Kind" in place of "kind"')]],
  [{ "ok.yaml": GOOD, "a.yaml": GOOD.replace("kind", "knid") }, [passedOver("a.yaml", "it has no kind")]],
  [
    { "ok.yaml": GOOD, "a.yaml": "apiVersion: v1\n\tKind: [" },
    [passedOver("a.yaml", "it is not valid YAML")],
  ],
  [
    { "ok.yaml": GOOD, "app.YAML": GOOD, "b.Json": "{}" },
    ["app.YAML", "b.Json"].map((name) => passedOver(name, "its extension is not in lower case")),
  ],
  [{ "values.yaml": "replicas: 2\n" }, [passedOver("values.yaml", "it has no kind")]],
  [{ "ok.yaml": GOOD, "values.yaml": "pod:\n  metadata: {}\n", "README.md": GOOD, "empty.yaml": "" }, []],
  [{ "ok.yaml": GOOD, "a.yaml": "# +argocd:skip-file-rendering\nKind: X\n" }, []],
  [{ "ok.yaml": GOOD, "old.YAML": GOOD }, [], { exclude: "old.*" }],
])("the files %j give the warnings %j", async (files, expected, directory = {}) => {
  const path = mkdtempSync(join(tmpdir(), "flotilla-source-"));
  onTestFinished(() => rmSync(path, { recursive: true }));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(path, name), content);
  const warnings = [];
  const limits = parseFlags(renderLimitFlags, [], {});
  const onSkipped = (warning) => warnings.push(warning);
  const manifests = await renderLocal({
    path,
    source: { directory },
    limits,
    clock,
    signal: childScope().signal,
    onSkipped,
  });
  expect([warnings, manifests.length]).toEqual([expected, "ok.yaml" in files ? 1 : 0]);
});
