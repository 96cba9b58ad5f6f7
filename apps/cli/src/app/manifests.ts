import { type ApiManifests, apiAppPath } from "@flotilla/proto";
import { aboutApp } from "../coordinator/apps.ts";
import { Coordinator } from "../coordinator/client.ts";
import { parseAppName } from "../hub/names.ts";
import { printObjects } from "../output/objects.ts";
import { note, present } from "../output/print.ts";
import { unavailable } from "../program/errors.ts";
import type { CoordinatorOptions, HubOptions, OutputOptions } from "../program/options.ts";

interface ManifestsOptions extends HubOptions, CoordinatorOptions, OutputOptions {
  readonly source: "git" | "live";
}

export async function manifests(given: string, options: ManifestsOptions): Promise<void> {
  const app = parseAppName(given, options.namespace);
  const coordinator = new Coordinator(options);
  const path = `${apiAppPath(app, "manifests")}?source=${options.source}`;
  const { items, problem, stale } = await aboutApp(coordinator, app, coordinator.all<ApiManifests>(path));
  if (problem) throw unavailable(`the manifests of ${given} are not known: ${problem}`);
  const objects = items.map(({ manifest }) => manifest);
  if (options.output === "json") await present("json", objects, () => []);
  else await printObjects("yaml", objects);
  if (stale) throw unavailable(`this is the last known state of ${given}, and may be out of date: ${stale}`);
  if (objects.length === 0)
    note(`${given} has no ${options.source === "git" ? "manifests" : "live objects"}.`);
}
