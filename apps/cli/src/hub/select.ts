import { readApplication } from "@flotilla/control";
import { isKubeError, Kinds } from "@flotilla/kube";
import { type Application, qualifiedName } from "@flotilla/proto";
import { didYouMean } from "../output/suggest.ts";
import { unavailable, usageError } from "../program/errors.ts";
import type { Hub } from "./connect.ts";
import { type AppName, noSuchApp, parseAppName } from "./names.ts";

export interface Selection {
  readonly selector?: string;
  readonly project?: readonly string[];
  readonly allNamespaces?: boolean;
}

const NO_CRD = "the hub has no Application CRD: is this the right cluster?";
const SUGGESTION_TIMEOUT_MS = 3000;

export async function getApp(hub: Hub, text: string, signal: AbortSignal): Promise<Application> {
  const name = parseAppName(text, hub.namespace);
  const app = await readApplication(hub.kube, name, signal);
  if (!app) throw unavailable(noSuchApp(name) + (await suggest(hub, name)));
  return app;
}

export async function listApps(hub: Hub, selection: Selection, signal?: AbortSignal): Promise<Application[]> {
  const namespace = selection.allNamespaces ? undefined : hub.namespace;
  const { items } = await hub.kube
    .list<Application>(Kinds.application, { namespace, labelSelector: selection.selector, signal })
    .catch((error: unknown) => {
      throw isKubeError(error, "NotFound") ? unavailable(NO_CRD) : error;
    });
  return items.filter((app) => selection.project?.includes(app.spec.project) ?? true);
}

/** The apps that a command acts on. All are found before any is touched, and finding none is an error. */
export async function selectApps(
  hub: Hub,
  names: readonly string[],
  selection: Selection,
  signal: AbortSignal,
): Promise<Application[]> {
  requireOneWay(names, selection);
  if (names.length === 0) {
    const apps = await listApps(hub, selection, signal);
    if (apps.length === 0) throw unavailable(`no application in namespace "${hub.namespace}" matches`);
    return apps;
  }
  const apps = await Promise.all(names.map((name) => getApp(hub, name, signal)));
  return [...new Map(apps.map((app) => [qualifiedName(app), app])).values()];
}

export function requireOneWay(names: readonly string[], selection: Selection): void {
  const selects = selection.selector !== undefined || selection.project !== undefined;
  if (names.length > 0 && selects) throw usageError("name apps, or select them with a flag, but not both");
  if (names.length === 0 && !selects) throw usageError("name an app, or select some with -l");
}

export async function appNames(hub: Hub, namespace: string): Promise<string[]> {
  const options = { namespace, metadataOnly: true, timeoutMs: SUGGESTION_TIMEOUT_MS, limit: 20_000 };
  const { items } = await hub.kube.listPage<Application>(Kinds.application, options);
  return items.map(({ metadata }) => metadata.name);
}

async function suggest(hub: Hub, { namespace, name }: AppName): Promise<string> {
  try {
    const names = await appNames(hub, namespace);
    return names.length === 0 ? "; it has none: is --namespace right?" : didYouMean(name, names);
  } catch (error) {
    // A user may have the right to get an app and not to list them.
    return isKubeError(error, "NotFound") ? `; ${NO_CRD}` : "";
  }
}
