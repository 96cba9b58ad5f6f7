import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { version } from "../../../package.json";
import { findProgram, productRoot, run, scratchFolder } from "../../support/index.ts";

const CHART_FILE = "charts/flotilla/Chart.yaml";
const checkTag = (tag, cwd = productRoot()) =>
  run(
    join(productRoot(), "node_modules/.bin/tsx"),
    [join(productRoot(), "scripts/release/check-tag.ts"), tag],
    { cwd },
  );

test("actionlint and shellcheck find nothing in the release workflow", async () => {
  const args = [`-shellcheck=${await findProgram("shellcheck")}`, ".github/workflows/release.yaml"];
  expect(await run(await findProgram("actionlint"), args)).toEqual({ code: 0, stdout: "", stderr: "" });
});

test("the tag of this version may be released", async () => {
  expect(await checkTag(`v${version}`)).toMatchObject({ code: 0, stderr: "" });
});

test.for([
  ["v99.0.0", `The tag is v99.0.0, but version in package.json is ${version}.`],
  [version, "is not of the form"],
  [`v${version}+build`, "is not of the form"],
])("the tag %s is refused", async ([tag, message]) => {
  expect(await checkTag(tag)).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
});

test("a tag is refused if only the chart's appVersion disagrees", async () => {
  const folder = scratchFolder("release");
  for (const file of ["package.json", "package-lock.json", CHART_FILE]) cpSync(file, join(folder, file));
  writeFileSync(
    join(folder, CHART_FILE),
    readFileSync(CHART_FILE, "utf8").replace(/^appVersion: .*/m, "appVersion: 0.0.1"),
  );
  expect(await checkTag(`v${version}`, folder)).toMatchObject({
    code: 1,
    stderr: `The tag is v${version}, but appVersion in ${CHART_FILE} is 0.0.1.\n`,
  });
});
