import { type ApiAppSummary, shownName } from "@flotilla/proto";

export const FACETS = ["sync", "health", "cluster", "project"] as const;
export type Facet = (typeof FACETS)[number];

/** Whether the app is unlikely to get well without a person. The coordinator decides that. */
export function needsAttention(app: ApiAppSummary): boolean {
  if (app.attention || app.blocker) return app.attention !== undefined;
  // During an upgrade, the stream may come from a coordinator that sends neither `attention` nor `blocker`.
  return Boolean(app.problem || app.needsApproval || app.health === "Degraded");
}

type Filter = readonly [name: Facet | "attention" | "search", passes: (app: ApiAppSummary) => boolean];

/** Each word of `search` must occur in what the list shows. That leaves out `home`, the hub namespace. */
function filtersOf(query: URLSearchParams, home: string): Filter[] {
  const words = (query.get("search") ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  return [
    ...FACETS.flatMap((facet): Filter[] => {
      const value = query.get(facet);
      return value ? [[facet, (app) => app[facet] === value]] : [];
    }),
    ...(query.has("attention") ? [["attention", needsAttention] as const] : []),
    ["search", (app) => words.every((word) => searchText(app, home).includes(word))],
  ];
}

export function filterApps(
  apps: readonly ApiAppSummary[],
  query: URLSearchParams,
  home = "",
): ApiAppSummary[] {
  const filters = filtersOf(query, home);
  return apps.filter((app) => filters.every(([, passes]) => passes(app)));
}

const searchTexts = new WeakMap<ApiAppSummary, string>();

/** Kept from one key to the next. An app that changes arrives as a new object. */
function searchText(app: ApiAppSummary, home: string): string {
  let text = searchTexts.get(app);
  if (text === undefined) {
    const { cluster, destinationNamespace = "", project } = app;
    text = `${shownName(app, home)} ${cluster} ${destinationNamespace} ${project}`.toLowerCase();
    searchTexts.set(app, text);
  }
  return text;
}

type Counts = Record<Facet, Map<string, number>> & { attention: number };

/** How many apps each choice would show, with the other filters as they are. */
export function filterCounts(apps: readonly ApiAppSummary[], query: URLSearchParams, home: string): Counts {
  const filters = filtersOf(query, home);
  const counts: Counts = {
    sync: new Map(),
    health: new Map(),
    cluster: new Map(),
    project: new Map(),
    attention: 0,
  };
  for (const app of apps) {
    const failed = filters.filter(([, passes]) => !passes(app));
    const passesAllBut = (own: Filter[0]): boolean => failed.every(([name]) => name === own);
    for (const facet of FACETS)
      if (passesAllBut(facet)) counts[facet].set(app[facet], (counts[facet].get(app[facet]) ?? 0) + 1);
    if (passesAllBut("attention") && needsAttention(app)) counts.attention++;
  }
  return counts;
}
