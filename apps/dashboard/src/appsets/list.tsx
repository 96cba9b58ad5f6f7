import { API_ROOT, type ApiAppSetSummary, type ApiPage, shownName } from "@flotilla/proto";
import type { ReactElement } from "react";
import { appKey } from "../api/app-list.ts";
import { getPages } from "../api/client.ts";
import { usePolled } from "../api/use-polled.ts";
import { Badge } from "../ui/badge.tsx";
import { formatNumber } from "../ui/format.ts";
import { appSetUrl, Link, setQuery, useLocation, useTitle } from "../ui/router.tsx";
import { SearchInput } from "../ui/search-input.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { type Column, Note, Table } from "../ui/table.tsx";
import { ROLLOUT_TONES } from "./rollout.tsx";

const POLL_MS = 5_000;

const columnsFor = (home: string): readonly Column<ApiAppSetSummary>[] => [
  {
    title: "ApplicationSet",
    widthRem: 12,
    grow: 3,
    cell: (set) => (
      <Link href={appSetUrl(set)} title={appKey(set)}>
        {shownName(set, home)}
      </Link>
    ),
  },
  { title: "Health", widthRem: 8, cell: ({ health }) => <Badge word={health} /> },
  {
    title: "Generators",
    widthRem: 8,
    grow: 2,
    cell: ({ generators }) => <Note text={generators.join(", ")} />,
  },
  { title: "Apps", widthRem: 4, numeric: true, cell: ({ apps }) => formatNumber(apps) },
  { title: "Not Healthy", widthRem: 6.5, numeric: true, cell: (set) => formatNumber(set.unhealthyApps) },
  { title: "Not Synced", widthRem: 6.5, numeric: true, cell: (set) => formatNumber(set.outOfSyncApps) },
  {
    title: "Activity",
    widthRem: 12,
    grow: 4,
    cell: ({ needsApproval, deleting, problem, rolloutState }) => (
      <>
        {rolloutState && rolloutState !== "Complete" && (
          <Badge word={rolloutState} tone={ROLLOUT_TONES[rolloutState]} />
        )}{" "}
        {needsApproval && <Badge word="Needs approval" tone="warn" />}{" "}
        {deleting && <Badge word="Deleting" tone="busy" />} <Note text={problem} />
      </>
    ),
  },
];

export function AppSetsPage({ home }: { readonly home: string }): ReactElement {
  useTitle("ApplicationSets");
  const search = useLocation().searchParams.get("search") ?? "";
  const polled = usePolled(getPages<ApiPage<ApiAppSetSummary>>, `${API_ROOT}/appsets`, POLL_MS);
  const matches = (set: ApiAppSetSummary): boolean =>
    shownName(set, home).includes(search.trim().toLowerCase());
  const urgency = ({ needsApproval, problem, rolloutState }: ApiAppSetSummary): number =>
    Number(Boolean(needsApproval || problem || rolloutState === "Halted"));
  return (
    <>
      <div className="line">
        <h1 className="grow">ApplicationSets</h1>
        <SearchInput
          label="Search ApplicationSets"
          placeholder="Name"
          value={search}
          onChange={(text) => setQuery({ search: text })}
        />
      </div>
      <Loaded what="ApplicationSets" polled={polled}>
        {({ items }) => {
          const rows = items.filter(matches).sort((a, b) => urgency(b) - urgency(a));
          return (
            <div className="card flush tall">
              {rows.length > 0 ? (
                <Table
                  label="ApplicationSet list"
                  columns={columnsFor(home)}
                  rows={rows}
                  keyOf={appKey}
                  view={search}
                />
              ) : (
                <Empty title={items.length > 0 ? "No ApplicationSet matches" : "No ApplicationSets yet"} />
              )}
            </div>
          );
        }}
      </Loaded>
    </>
  );
}
