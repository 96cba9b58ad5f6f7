import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { compileTemplate, TemplateError } from "@flotilla/gotemplate";
import { parseYaml } from "@flotilla/yaml";
import { beforeAll, describe, expect, test } from "vitest";
import { CONSTRAINT_GRID, DATA, INVALID, VALID } from "./gotemplate-cases.ts";

/** Renders each template with DATA as its dot, in one run of `helm template`. */
function helm(templates: string[]) {
  const chart = mkdtempSync(join(tmpdir(), "flotilla-oracle-"));
  try {
    mkdirSync(join(chart, "templates"));
    writeFileSync(join(chart, "Chart.yaml"), "apiVersion: v2\nname: oracle\nversion: 1.0.0\n");
    writeFileSync(join(chart, "data.json"), JSON.stringify(DATA));
    for (const [index, text] of templates.entries())
      writeFileSync(join(chart, `templates/_${index}.tpl`), text);
    const rows = templates.map(
      (_, index) =>
        `- {{ include "oracle/templates/_${index}.tpl" (.Files.Get "data.json" | mustFromJson) | b64enc | quote }}`,
    );
    writeFileSync(join(chart, "templates/out.yaml"), `results:\n${rows.join("\n")}\n`);
    const env = { PATH: process.env.PATH, HOME: chart, TZ: "UTC", KUBECONFIG: "/dev/null" };
    const run = spawnSync("helm", ["template", chart], { encoding: "utf8", env, timeout: 60_000 });
    if (run.error) throw run.error;
    const results = run.status === 0 ? parseYaml(run.stdout).results : [];
    return { error: run.stderr, outputs: results.map((text) => Buffer.from(text, "base64").toString()) };
  } finally {
    rmSync(chart, { recursive: true });
  }
}

// Helm runs its templates with missingkey=zero.
const render = (text: string) => compileTemplate(text, { missingKey: "zero" })(DATA);

describe("gives what helm template gives", () => {
  const templates = [...VALID, ...CONSTRAINT_GRID];
  let expected: string[];
  beforeAll(() => {
    const { error, outputs } = helm(templates);
    expect(outputs, error).toHaveLength(templates.length);
    expected = outputs;
  });

  test.each(templates.map((text, index) => [text, index]))("%s", (text, index) => {
    expect(render(text)).toBe(expected[index]);
  });
});

describe("refuses what helm template refuses", () => {
  test.each(INVALID)("%s", (text) => {
    expect(helm([text]).error).toMatch(/_0\.tpl|execution error/);
    expect(() => render(text)).toThrow(TemplateError);
  });
});
