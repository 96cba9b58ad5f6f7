import { type ApiAppSummary, shortRevision, shownName } from "@flotilla/proto";
import { memo, type ReactElement, useEffect, useMemo, useRef } from "react";
import { type AppMap, appKey } from "../api/app-list.ts";
import { Badge } from "../ui/badge.tsx";
import { count, formatNumber } from "../ui/format.ts";
import { appUrl, Link, setQuery, useLocation, useTitle } from "../ui/router.tsx";
import { SearchInput } from "../ui/search-input.tsx";
import { Empty } from "../ui/states.tsx";
import { type Column, Note, Table } from "../ui/table.tsx";
import { Activity } from "./activity.tsx";
import { FACETS, type Facet, filterApps, filterCounts } from "./filter.ts";

/** `home` is the hub's namespace, which is left out of app names. */
const columnsFor = (home: string): readonly Column<ApiAppSummary>[] => [
  {
    title: "Application",
    widthRem: 12,
    grow: 3,
    cell: (app) => (
      <Link href={appUrl(app)} title={appKey(app)}>
        {shownName(app, home)}
      </Link>
    ),
  },
  { title: "Sync", widthRem: 7.5, cell: ({ sync }) => <Badge word={sync} /> },
  { title: "Health", widthRem: 8, cell: ({ health }) => <Badge word={health} /> },
  {
    title: "Destination",
    widthRem: 12,
    grow: 4,
    cell: ({ cluster, destinationNamespace }) => (
      <span title={cluster}>
        {cluster} <Note text={destinationNamespace} />
      </span>
    ),
  },
  { title: "Project", widthRem: 7, cell: ({ project }) => project },
  {
    title: "Revision",
    widthRem: 6,
    cell: ({ revision }) => <code>{shortRevision(revision ?? "")}</code>,
  },
  {
    title: "Activity",
    widthRem: 10,
    grow: 4,
    cell: (app) => <Activity app={app} />,
  },
];

type PageProps = { readonly apps: AppMap; readonly home: string };

export const AppsPage = memo(function AppsPage({ apps, home }: PageProps): ReactElement {
  useTitle("Applications");
  const query = useLocation().searchParams;
  const sorted = useMemo(
    () => [...apps.values()].sort((a, b) => (a.name < b.name ? -1 : Number(a.name > b.name))),
    [apps],
  );
  const columns = useMemo(() => columnsFor(home), [home]);
  const rows = useMemo(() => filterApps(sorted, query, home), [sorted, query, home]);
  const counts = useMemo(() => filterCounts(sorted, query, home), [sorted, query, home]);
  return (
    <>
      <div className="line">
        <h1 className="grow">Applications</h1>
        <span className="muted" role="status">
          {rows.length < apps.size && `${formatNumber(rows.length)} of `}
          {count(apps.size, "application")}
        </span>
      </div>
      <search className="filters">
        <SearchBox value={query.get("search") ?? ""} />
        {FACETS.map((facet) => (
          <FacetMenu key={facet} counts={counts[facet]} facet={facet} value={query.get(facet) ?? ""} />
        ))}
        <label className="check">
          <input
            type="checkbox"
            checked={query.has("attention")}
            onChange={(event) => setQuery({ attention: event.target.checked ? "yes" : "" })}
          />
          Needs attention ({formatNumber(counts.attention)})
        </label>
      </search>
      <div className="card flush tall">
        {rows.length > 0 && (
          <Table
            label="Application list"
            columns={columns}
            rows={rows}
            keyOf={appKey}
            view={query.toString()}
          />
        )}
        {rows.length === 0 && apps.size > 0 && (
          <Empty title="No application matches">
            <Link href="/apps">Clear the filters</Link>
          </Empty>
        )}
        {apps.size === 0 && (
          <Empty title="No applications yet">
            Create an Application on the hub with <code>flotilla app create</code> or{" "}
            <code>kubectl apply</code>, and it appears here.
          </Empty>
        )}
      </div>
    </>
  );
});

function SearchBox({ value }: { readonly value: string }): ReactElement {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    const focusOnSlash = (event: KeyboardEvent): void => {
      if (event.key !== "/" || event.target === input.current) return;
      event.preventDefault();
      input.current?.focus();
    };
    addEventListener("keydown", focusOnSlash);
    return () => removeEventListener("keydown", focusOnSlash);
  }, []);
  return (
    <SearchInput
      ref={input}
      className="grow"
      label="Search applications"
      placeholder="Search (press /)"
      value={value}
      onChange={(text) => setQuery({ search: text })}
    />
  );
}

type MenuProps = {
  readonly counts: ReadonlyMap<string, number>;
  readonly facet: Facet;
  readonly value: string;
};

const FacetMenu = memo(function FacetMenu({ counts, facet, value }: MenuProps): ReactElement {
  const options = [...counts].sort(([a], [b]) => (a < b ? -1 : 1));
  if (value && !counts.has(value)) options.push([value, 0]);
  return (
    <select
      aria-label={`Filter by ${facet}`}
      value={value}
      onChange={(event) => setQuery({ [facet]: event.target.value })}
    >
      <option value="">Any {facet}</option>
      {options.map(([option, amount]) => (
        <option key={option} value={option}>
          {option} ({formatNumber(amount)})
        </option>
      ))}
    </select>
  );
});
