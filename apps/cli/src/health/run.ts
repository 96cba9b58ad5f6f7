import {
  failedScriptHealth,
  healthFromScript,
  healthScriptFor,
  offlineHealth,
  type ResourceHealth,
} from "@flotilla/engine";
import type { KubeObject } from "@flotilla/proto";
import { systemClock } from "@flotilla/runtime";
import { ScriptError, ScriptRunner } from "@flotilla/scripting";
import { note, print } from "../output/print.ts";
import { type Column, table } from "../output/table.ts";
import { readObjects } from "./input.ts";
import { readScriptFolder } from "./script-folder.ts";

type Options = { readonly scripts?: string; readonly output?: "text" | "json" };
type Row = { readonly object: KubeObject; readonly health: ResourceHealth | undefined };

const COLUMNS: readonly Column<Row>[] = [
  { header: "KIND", value: ({ object }) => object.kind },
  { header: "NAMESPACE", value: ({ object }) => object.metadata.namespace, optional: true },
  { header: "NAME", value: ({ object }) => object.metadata.name },
  { header: "HEALTH", value: ({ health }) => health?.status },
  { header: "MESSAGE", value: ({ health }) => (health ? health.message : "No check for this kind") },
];

export async function printHealth(file: string, { scripts, output }: Options): Promise<void> {
  const resourceOverrides = scripts ? await readScriptFolder(scripts) : {};
  if (scripts && Object.keys(resourceOverrides).length === 0) {
    note(`flotilla: ${scripts} holds no <group>/<Kind>/health.lua, so only the built-in checks apply`);
  }
  const runner = new ScriptRunner(systemClock);
  const { signal } = new AbortController();
  const rows: Row[] = [];
  for (const object of await readObjects(file)) {
    const script = healthScriptFor(object, { resourceOverrides });
    const health = script
      ? await runner.lua(script, object, signal).then(healthFromScript, explain)
      : offlineHealth(object);
    rows.push({ object, health });
  }
  await runner.close();
  print(output === "json" ? rows.map(jsonLine) : table(COLUMNS, rows));
}

function explain(error: unknown): ResourceHealth {
  if (error instanceof ScriptError) return failedScriptHealth(error.message);
  throw error;
}

function jsonLine({ health }: Row): string {
  return JSON.stringify({ status: health?.status ?? null, message: health?.message ?? "" });
}
