import { execFileSync } from "node:child_process";
import { customResourceDefinitions } from "@flotilla/proto";
import { dumpYaml } from "@flotilla/yaml";
import { bundledPackages } from "./notice/packages.ts";
import { noticeText } from "./notice/text.ts";

const SERVICES = ["coordinator", "shard", "repo-server"] as const;
const FLAG = /^ {2}(--\S+)(?: (.+))?\n {6}(.+?)(?: Default: (.+)\.)?$/gm;

/** The committed files that come from the source, by path. The services must be built. */
export function generatedFiles(): Map<string, string> {
  const crds = customResourceDefinitions().map((crd): [string, string] => [
    `charts/flotilla/crds/${crd.metadata.name}.yaml`,
    `# Generated from libs/proto by \`npm run generate\`.\n${dumpYaml(crd)}`,
  ]);
  return new Map([...crds, ["docs/settings.md", settingsPage()], ["NOTICE", noticeText(bundledPackages())]]);
}

function settingsPage(): string {
  const rowsByService = SERVICES.map(flagRows);
  const sections = new Map<string, string[]>();
  for (const row of new Set(rowsByService.flat())) {
    const users = SERVICES.filter((_, index) => rowsByService[index]?.includes(row));
    const title =
      users.length === SERVICES.length ? "Every service" : users.map((name) => `\`${name}\``).join(" and ");
    sections.set(title, [...(sections.get(title) ?? []), row]);
  }
  const tables = [...sections].map(
    ([title, rows]) => `## ${title}\n\n| Flag | Default | Meaning |\n|---|---|---|\n${rows.join("\n")}\n`,
  );
  return `# Settings

<!-- Generated from each service's --help by \`npm run generate\`. -->

This page lists the command-line flags of Flotilla's three services: the coordinator, the shard and the repo-server.
With the Helm chart, pass a flag in the service's \`extraArgs\`, or its variable in \`extraEnv\`.

- Every flag has an environment variable. For example, \`--log-level\` is \`FLOTILLA_LOG_LEVEL\`. If both are set, the flag is used.
- Write a duration as \`500ms\`, \`30s\` or \`1h30m\`, and a size as \`512Mi\` or \`2Gi\`.
- The variable \`FLOTILLA_NODE_FLAGS\` passes flags to Node.js itself.

A service reads its flags only when it starts. The settings that take effect without a restart are kept in ConfigMaps, and
[operations](operations.md#settings-on-the-hub) lists them. The chart's own values are described in \`charts/flotilla/values.yaml\`.

${tables.join("\n")}`;
}

function flagRows(service: string): string[] {
  const help = execFileSync("bin/flotilla", [service, "--help"], { encoding: "utf8", timeout: 60_000 });
  return [...help.matchAll(FLAG)].map(([, name, placeholder, meaning = "", fallback]) => {
    const cells = [
      `\`${[name, placeholder].filter(Boolean).join(" ")}\``,
      fallback ? `\`${fallback}\`` : "",
      meaning,
    ];
    return `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  });
}
