// Fails unless the tag is `v` and the version that the package, its lockfile and the chart all have.
import { readFileSync } from "node:fs";
import { parseYaml } from "@flotilla/yaml";

const VERSION_FIELDS = [
  ["package.json", "version"],
  ["package-lock.json", "version"],
  ["charts/flotilla/Chart.yaml", "version"],
  ["charts/flotilla/Chart.yaml", "appVersion"],
] as const;

const [tag = ""] = process.argv.slice(2);
// An image's tag cannot hold the `+` of a version's build metadata.
const wanted = /^v(\d+\.\d+\.\d+(?:-[\dA-Za-z.-]+)?)$/.exec(tag)?.[1];
const problems = wanted
  ? VERSION_FIELDS.flatMap(([file, field]) => {
      const found = (parseYaml(readFileSync(file, "utf8"), file) as Record<string, unknown>)[field];
      return found === wanted ? [] : [`The tag is ${tag}, but ${field} in ${file} is ${found}.`];
    })
  : [`The tag "${tag}" is not of the form v1.2.3 or v1.2.3-rc.1.`];
for (const problem of problems) console.error(problem);
process.exitCode = problems.length > 0 ? 1 : 0;
