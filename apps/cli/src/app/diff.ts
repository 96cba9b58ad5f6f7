import {
  API_ROOT,
  type ApiApp,
  type ApiAppSummary,
  type ApiDiff,
  type ApiPage,
  apiAppPath,
  shownName,
} from "@flotilla/proto";
import { Semaphore } from "@flotilla/runtime";
import { aboutApp } from "../coordinator/apps.ts";
import { Coordinator } from "../coordinator/client.ts";
import { getDiff } from "../coordinator/plans.ts";
import { fromHubError, withHub } from "../hub/connect.ts";
import { type AppName, parseAppName } from "../hub/names.ts";
import { requireOneWay, type Selection } from "../hub/select.ts";
import { paint } from "../output/colour.ts";
import { isData, note, present, print, sections } from "../output/print.ts";
import { count, oneLine, shortRevisions } from "../output/text.ts";
import { ExitCode, report, unavailable, usageError } from "../program/errors.ts";
import type { CoordinatorOptions, HubOptions, OutputOptions } from "../program/options.ts";
import { syncCommand } from "./offer.ts";
import { describeDiff, describeHooks, describeWarnings } from "./plan-text.ts";
import { getFresh, type RefreshFirst } from "./refresh.ts";
import { type RevisionOptions, readRevisions } from "./revision-flags.ts";

type DiffOptions = HubOptions &
  CoordinatorOptions &
  OutputOptions &
  RefreshFirst &
  RevisionOptions &
  Selection & { readonly exitCode: boolean };

/** `isUndone`: the diff is of another revision, and automation would undo a sync to it. */
type Outcome = { readonly app: AppName; readonly name: string; readonly isUndone?: boolean } & (
  | { readonly diff: ApiDiff; readonly error?: undefined }
  | { readonly diff?: undefined; readonly error: Error }
);

const APPS_AT_ONCE = 8;

export async function diff(names: readonly string[], options: DiffOptions): Promise<void> {
  requireOneWay(names, options);
  readRevisions(options);
  const coordinator = new Coordinator(options);
  const apps = names.length > 0 ? named(names, options) : await selected(coordinator, options);
  const turns = new Semaphore(APPS_AT_ONCE);
  const never = new AbortController().signal;
  const pending = apps.map((app) => turns.run(never, () => diffOf(coordinator, app, options)));
  const isSingle = names.length === 1;
  const outcomes: Outcome[] = [];
  const codes: number[] = [];
  for (const next of pending) {
    const outcome = await next;
    const { diff, error } = outcome;
    outcomes.push(outcome);
    if (error) codes.push(report(error));
    else if (diff.items.length > 0 && options.exitCode) codes.push(ExitCode.failed);
    if (diff && !isData(options.output)) show(outcome, diff, isSingle, options);
  }
  const data = isSingle
    ? outcomes[0]?.diff?.items
    : outcomes.map(({ app, diff, error }) => ({
        ...app,
        items: diff?.items,
        plan: diff?.plan,
        problem: error?.message,
      }));
  if (data) await present(options.output, data, () => []);
  process.exitCode = Math.max(ExitCode.ok, ...codes);
}

function named(names: readonly string[], { namespace }: DiffOptions): AppName[] {
  const apps = names.map((name) => parseAppName(name, namespace));
  return [...new Map(apps.map((app) => [`${app.namespace}/${app.name}`, app])).values()];
}

async function selected(
  coordinator: Coordinator,
  { namespace, selector, project }: DiffOptions,
): Promise<AppName[]> {
  const query = new URLSearchParams({ namespace, ...(selector && { selector }) });
  const { items } = await coordinator.all<ApiPage<ApiAppSummary>>(`${API_ROOT}/apps?${query}`);
  const apps = items.filter((app) => project?.includes(app.project) ?? true);
  if (apps.length === 0) throw unavailable(`no application in namespace "${namespace}" matches`);
  return apps.map(({ name }) => ({ namespace, name }));
}

/** Never rejects, so that an app that cannot be compared stops no other. */
async function diffOf(coordinator: Coordinator, app: AppName, options: DiffOptions): Promise<Outcome> {
  const name = shownName(app, options.namespace);
  try {
    if (options.refresh || options.hardRefresh) await withHub(options, (hub) => getFresh(hub, name, options));
    const revisions = await aboutApp(coordinator, app, revisionsFor(coordinator, app, options));
    const diff = await aboutApp(coordinator, app, getDiff(coordinator, app, revisions));
    if (diff.problem) throw unavailable(`${name} cannot be compared: ${diff.problem}`);
    const isUndone = revisions && (await coordinator.get<ApiApp>(apiAppPath(app))).automated;
    return { app, name, diff, isUndone };
  } catch (error) {
    return { app, name, error: fromHubError(error) as Error };
  }
}

async function revisionsFor(
  coordinator: Coordinator,
  app: AppName,
  options: DiffOptions,
): Promise<string[] | undefined> {
  const { revision, revisions } = readRevisions(options);
  if (revision !== undefined) return [revision];
  if (!revisions?.size) return undefined;
  const { sources } = await coordinator.get<ApiApp>(apiAppPath(app));
  const stray = [...revisions.keys()].find((position) => !sources[position - 1]);
  if (stray !== undefined) throw usageError(`${app.name} has no source at position ${stray}`);
  return sources.map((_, index) => revisions.get(index + 1) ?? "");
}

/** What a sync would do goes to standard output, and remarks about it to standard error. */
function show(
  { name, isUndone }: Outcome,
  { items, plan }: ApiDiff,
  isSingle: boolean,
  options: DiffOptions,
): void {
  const at = plan ? ` at ${shortRevisions(plan.revisions)}` : "";
  const hooks = plan?.hooks ?? [];
  // Among many apps, those that only have hooks would bury the one that differs.
  const isListed = items.length > 0 || (isSingle && hooks.length > 0);
  const body = sections(...items.map(describeDiff), describeHooks("A sync runs these hooks:", hooks));
  if (isListed) print(isSingle ? body : [paint("bold", oneLine(`##### ${name}${at}`)), ...body, ""]);
  const same =
    hooks.length > 0
      ? `No resource of ${name} differs from its source${at}, but a sync runs ${count(hooks.length, "hook")}.`
      : `${name} does not differ from its source${at}.`;
  if (items.length === 0) note(oneLine(same));
  if (!plan) return;
  for (const warning of describeWarnings(plan)) note(isSingle ? warning : `${name}: ${warning}`);
  if (isListed && !isUndone) note(oneLine(`To sync exactly this: ${syncCommand(name, plan, options)}`));
}
