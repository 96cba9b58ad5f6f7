import { type ApiAppSummary, shownName } from "@flotilla/proto";
import type { ReactElement } from "react";
import { appKey } from "../api/app-list.ts";
import { troubledFirst } from "../fleet/order.ts";
import { Badge } from "../ui/badge.tsx";
import { appUrl, Link } from "../ui/router.tsx";
import { Empty } from "../ui/states.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { Activity } from "./activity.tsx";
import { needsAttention } from "./filter.ts";

type AppRow = Pick<ApiAppSummary, "namespace" | "name" | "sync" | "health">;

type AppTableProps<Row> = {
  readonly rows: readonly Row[];
  /** The hub's namespace, which is left out of app names. */
  readonly home: string;
  /** Undefined for an app that the user may not list. */
  readonly summaryOf: (row: Row) => ApiAppSummary | undefined;
  readonly more?: readonly Column<Row>[];
};

/** The apps of one set or cluster, with those that need attention first. */
export function AppTable<Row extends AppRow>({
  rows,
  home,
  summaryOf,
  more = [],
}: AppTableProps<Row>): ReactElement {
  const isTroubled = (row: Row): boolean => {
    const summary = summaryOf(row);
    return summary !== undefined && needsAttention(summary);
  };
  const columns: Column<Row>[] = [
    {
      title: "Application",
      widthRem: 12,
      grow: 2,
      cell: (row) => <Link href={appUrl(row)}>{shownName(row, home)}</Link>,
    },
    { title: "Sync", widthRem: 7.5, cell: ({ sync }) => <Badge word={sync} /> },
    { title: "Health", widthRem: 8, cell: ({ health }) => <Badge word={health} /> },
    ...more,
    {
      title: "Activity",
      widthRem: 14,
      grow: 4,
      cell: (row) => {
        const app = summaryOf(row);
        return app && <Activity app={app} />;
      },
    },
  ];
  return (
    <section className="card flush">
      <header>
        <h2>Applications</h2>
      </header>
      {rows.length > 0 ? (
        <Table
          label="Its applications"
          columns={columns}
          rows={troubledFirst(rows, isTroubled)}
          keyOf={appKey}
        />
      ) : (
        <Empty title="No applications" />
      )}
    </section>
  );
}
