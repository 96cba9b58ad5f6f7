import { detail, fullRef, sparedResources } from "@flotilla/control";
import {
  type ApiApp,
  type ApiTree,
  type Application,
  apiAppPath,
  otherConditions,
  resourceKey,
  shortRevision,
  shownName,
} from "@flotilla/proto";
import { describeError } from "@flotilla/runtime";
import { Coordinator } from "../coordinator/client.ts";
import { withHub } from "../hub/connect.ts";
import { readSurroundings } from "../hub/surroundings.ts";
import { blockerLines } from "../output/blockers.ts";
import { isData, note, present, sections } from "../output/print.ts";
import { fields, table } from "../output/table.ts";
import { ago, oneLine, shortRevisions } from "../output/text.ts";
import type { CoordinatorOptions, HubOptions, OutputOptions } from "../program/options.ts";
import { getFresh, type RefreshFirst } from "./refresh.ts";

type GetOptions = HubOptions & CoordinatorOptions & OutputOptions & RefreshFirst;
type Healths = ReadonlyMap<string, { readonly status?: string; readonly message?: string } | undefined>;

export async function get(name: string, options: GetOptions): Promise<void> {
  const { app, around } = await withHub(options, async (hub) => {
    const app = await getFresh(hub, name, options);
    return { app, around: isData(options.output) ? {} : (await readSurroundings(hub, [app])).of(app) };
  });
  const healths = isData(options.output) ? new Map() : await resourceHealths(app, options);
  const view = detail(app, undefined, around);
  await present(options.output, app, () =>
    sections(
      overview(app, view, options.namespace),
      blockerLines(view.blockers.filter(({ code }) => code !== "waiting")),
      otherConditions(view).map(({ type, message }) => `${oneLine(type)}: ${oneLine(message)}`),
      resourceTable(app, view, healths, options.output === "wide"),
    ),
  );
}

/** An Application holds its resources' health only where Argo CD's settings ask for that. */
async function resourceHealths(app: Application, options: CoordinatorOptions): Promise<Healths> {
  const stored = new Map(app.status?.resources?.map((one) => [resourceKey(fullRef(one)), one.health]));
  if (!options.server || stored.size === 0) return stored;
  try {
    const { items } = await new Coordinator(options).all<ApiTree>(apiAppPath(app.metadata, "tree"));
    return new Map(items.map(({ id, health }) => [id, health]));
  } catch (error) {
    note(`The health of each resource is not shown: ${oneLine(describeError(error))}`);
    return stored;
  }
}

function overview(app: Application, view: ApiApp, namespace: string): string[] {
  const { prune, selfHeal } = app.spec.syncPolicy?.automated ?? {};
  const policy = ["automated", prune && "prune", selfHeal && "self-heal"].filter(Boolean).join(", ");
  const sources = view.sources.map(({ repoURL, path, chart, targetRevision }) => {
    const location = [repoURL, path ?? chart, `at ${targetRevision || "HEAD"}`];
    return ["Source", location.filter(Boolean).join(" ")] as const;
  });
  const dryRun = view.lastOperation?.dryRun ? view.lastOperation : undefined;
  const lastSync = dryRun ? dryRun.earlierFailure : view.lastOperation;
  return fields([
    ["Name", shownName(view, namespace) + (view.deleting ? " (being deleted)" : "")],
    ["Project", view.project],
    ["Set", view.set],
    ["Cluster", view.cluster],
    ["Namespace", view.destinationNamespace],
    ...sources,
    ["Policy", view.automated ? policy : view.set ? "manual, or by its set" : "manual"],
    ["Sync", view.sync + (view.revision ? ` at ${shortRevision(view.revision)}` : "")],
    ["Health", view.health],
    ["Attention", view.attention?.join(", ")],
    ["Compared", ago(view.reconciledAt)],
    ["Last sync", lastSync && describeOperation(lastSync)],
    ["Dry run", dryRun && describeOperation(dryRun)],
    ["Now", view.waitingFor],
  ]);
}

function describeOperation(operation: NonNullable<ApiApp["lastOperation"]>): string {
  const { phase, revisions, initiatedBy, startedAt, finishedAt, message } = operation;
  const parts = [
    phase + (revisions.length > 0 ? ` at ${shortRevisions(revisions)}` : ""),
    initiatedBy,
    ago(finishedAt ?? startedAt),
  ];
  return parts.filter(Boolean).join(", ") + (phase === "Failed" || phase === "Error" ? `: ${message}` : "");
}

function resourceTable(
  app: Application,
  { resources, lastOperation }: ApiApp,
  healths: Healths,
  wide: boolean,
): string[] {
  if (resources.length === 0) return [];
  const results = new Map(lastOperation?.results.map((result) => [resourceKey(result), result]));
  const spared = new Map(sparedResources(app).map((one) => [resourceKey(one), one.reason]));
  const rows = resources.map((one) => ({
    ...one,
    keptBecause: spared.get(resourceKey(one)),
    health: healths.get(resourceKey(one)),
    result: results.get(resourceKey(one)),
  }));
  const remark = ({
    requiresPruning,
    keptBecause,
    health,
    result,
  }: (typeof rows)[number]): string | undefined => {
    if (result?.status === "SyncFailed") return result.message;
    if (requiresPruning)
      return `no longer in the source${keptBecause ? `, and kept because ${keptBecause}` : ""}`;
    return health?.message || (wide ? result?.message : undefined);
  };
  return table(
    [
      { header: "GROUP", value: (row) => row.group, wide: true },
      { header: "KIND", value: (row) => row.kind },
      { header: "NAMESPACE", value: (row) => row.namespace },
      { header: "NAME", value: (row) => row.name },
      { header: "SYNC", value: (row) => (row.hook ? "hook" : row.sync) },
      { header: "HEALTH", value: (row) => row.health?.status, optional: true },
      { header: "MESSAGE", value: remark, optional: true },
    ],
    rows,
    wide,
  );
}
