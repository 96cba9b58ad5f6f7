import {
  chosenRevisions,
  confirmPlan,
  heldDeletion,
  planFromStatus,
  type SyncRequest,
  syncOperation,
} from "@flotilla/control";
import { type ApiPlan, type Application, qualifiedName, revisionsOf, shownName, some } from "@flotilla/proto";
import { Coordinator } from "../coordinator/client.ts";
import { getDiff, getSyncPlan } from "../coordinator/plans.ts";
import { isData, print, sections } from "../output/print.ts";
import { oneLine, shortRevisions } from "../output/text.ts";
import { confirm } from "../program/confirm.ts";
import { unavailable, usageError } from "../program/errors.ts";
import type { CoordinatorOptions, HubOptions, OutputOptions } from "../program/options.ts";
import {
  describeDeletions,
  describeDiff,
  describeHooks,
  describeSpared,
  describeWarnings,
  listResources,
  titled,
} from "./plan-text.ts";

export interface ReviewOptions extends HubOptions, CoordinatorOptions, OutputOptions {
  readonly plan?: string;
  readonly previewChanges?: boolean;
  readonly resource?: readonly unknown[];
  readonly yes?: boolean;
}

/** Checks, just before a sync is requested, that it would still do what was reviewed. */
export type Binding = (app: Application) => Promise<ApiPlan>;

/**
 * Shows what the syncs would do where that was asked for, or where they would override a hold, and asks.
 * Returns, by `namespace/name`, the binding of each app whose sync was reviewed, now or earlier with `--plan`.
 */
export async function review(
  apps: readonly Application[],
  request: SyncRequest,
  options: ReviewOptions,
): Promise<Map<string, Binding>> {
  const bind =
    (reviewed: NonNullable<SyncRequest["plan"]>): Binding =>
    (app) =>
      confirmPlan(app, reviewed, request, (revisions) => planOf(app, revisions, options));
  if (options.plan !== undefined) {
    const [app] = apps;
    if (!app || apps.length > 1) throw usageError("--plan needs exactly one app");
    if (!options.server)
      throw usageError("--plan asks the coordinator: pass --server, or set FLOTILLA_SERVER");
    return new Map([[qualifiedName(app), bind({ id: options.plan })]]);
  }
  const stream = isData(options.output) ? process.stderr : process.stdout;
  const overriding =
    request.prune && !request.dryRun && !options.resource
      ? apps.filter((app) => !app.operation && heldDeletion(app))
      : [];
  if (!options.previewChanges && (options.yes || !process.stdin.isTTY)) {
    // A pipeline has just pushed, and means its own commit. So it is told of the hold, and bound to nothing.
    print(
      overriding.flatMap((app) => describeOverride(app, options)),
      process.stderr,
    );
    return new Map();
  }
  const shown = options.previewChanges ? apps : overriding;
  const bindings = new Map<string, Binding>();
  for (const app of shown) {
    // Throws for a request that would be refused, so that nobody reviews its plan in vain.
    syncOperation(app, request);
    const { plan, diffs } = await preview(app, request, options);
    print([...describeSync(shownName(app.metadata, options.namespace), plan, diffs, request), ""], stream);
    bindings.set(qualifiedName(app), bind({ id: plan.id, revisions: plan.revisions }));
  }
  const names = shown.map(({ metadata }) => shownName(metadata, options.namespace));
  if (names.length > 0) await confirm(`Sync ${some(names, 10)} as shown?`, options);
  return bindings;
}

async function planOf(
  app: Application,
  revisions: readonly string[] | undefined,
  options: ReviewOptions,
): Promise<ApiPlan> {
  return options.server || (revisions && revisions.join() !== revisionsOf(app.status?.sync).join())
    ? getSyncPlan(new Coordinator(options), app.metadata, revisions)
    : planFromStatus(app, "no --server was given");
}

async function preview(
  app: Application,
  request: SyncRequest,
  options: ReviewOptions,
): Promise<{ plan: ApiPlan; diffs: string[][] }> {
  const revisions = chosenRevisions(app, request);
  if (!options.server || !options.previewChanges)
    return { plan: await planOf(app, revisions, options), diffs: [] };
  const { plan, items, problem } = await getDiff(new Coordinator(options), app.metadata, revisions);
  if (!plan)
    throw unavailable(
      `${app.metadata.name} cannot be compared: ${problem ?? "the coordinator is of an older release"}`,
    );
  return { plan, diffs: items.filter(({ change }) => change !== "prune").map(describeDiff) };
}

function describeSync(
  name: string,
  plan: ApiPlan,
  diffs: readonly string[][],
  request: SyncRequest,
): string[] {
  return sections(
    [oneLine(`A sync of ${name} deploys ${shortRevisions(plan.revisions)}.`), ...describeWarnings(plan)],
    ...(diffs.length > 0 ? diffs : [titled("It changes:", listResources(plan.changes))]),
    describeDeletions(plan, request.prune === true),
    describeSpared(plan.spared),
    request.skipHooks || request.dryRun ? [] : describeHooks("It runs these hooks:", plan.hooks),
  );
}

function describeOverride(app: Application, { namespace }: ReviewOptions): string[] {
  const held = heldDeletion(app);
  const at = shortRevisions(revisionsOf(app.status?.sync));
  const title = `${shownName(app.metadata, namespace)} is held at ${at}, where ${held?.message}. A sync by hand is not held, and at that revision deletes:`;
  return titled(title, listResources(held?.resources ?? []));
}
