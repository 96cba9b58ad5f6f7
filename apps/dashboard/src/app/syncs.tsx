import { type ApiApp, shortRevision } from "@flotilla/proto";
import type { ReactElement } from "react";
import { Badge } from "../ui/badge.tsx";
import { ago } from "../ui/format.ts";
import { Empty } from "../ui/states.tsx";
import { type Column, Note, Table } from "../ui/table.tsx";

type Result = NonNullable<ApiApp["lastOperation"]>["results"][number];
type Deployment = ApiApp["history"][number];

const RESULT_COLUMNS: readonly Column<Result>[] = [
  { title: "Phase", width: "7rem", cell: ({ syncPhase }) => syncPhase },
  {
    title: "Resource",
    width: "35%",
    cell: ({ kind, name, hookType }) => (
      <>
        <Note text={hookType ? `${kind} hook` : kind} /> {name}
      </>
    ),
  },
  {
    title: "Result",
    width: "9rem",
    cell: (result) => <Badge word={result.hookType ? result.hookPhase : result.status} />,
  },
  { title: "Message", cell: ({ message }) => <Note text={message} /> },
];

const HISTORY_COLUMNS: readonly Column<Deployment>[] = [
  { title: "Id", width: "5rem", cell: ({ id }) => id },
  { title: "Revision", cell: ({ revisions }) => <code>{revisions.map(shortRevision).join(", ")}</code> },
  { title: "Deployed", cell: ({ deployedAt }) => deployedAt && ago(deployedAt) },
  { title: "Started by", cell: ({ initiatedBy }) => initiatedBy },
];

export function LastSync({ operation }: { readonly operation: ApiApp["lastOperation"] }): ReactElement {
  if (!operation) return <Empty title="Never synced" />;
  const { phase, message, startedAt, initiatedBy, dryRun, retryCount, results } = operation;
  const facts = [
    startedAt && `started ${ago(startedAt)}`,
    initiatedBy,
    dryRun && "dry run",
    retryCount && `retry ${retryCount}`,
  ];
  return (
    <>
      <header>
        <Badge word={phase} />
        <span className="grow">{message}</span>
        <span className="muted">{facts.filter(Boolean).join(" · ")}</span>
      </header>
      <Table
        label="Sync results"
        columns={RESULT_COLUMNS}
        rows={results}
        keyOf={(_, index) => String(index)}
      />
    </>
  );
}

export function History({ history }: Pick<ApiApp, "history">): ReactElement {
  if (history.length === 0)
    return <Empty title="No history">Each successful full sync is listed here.</Empty>;
  return <Table label="History" columns={HISTORY_COLUMNS} rows={history} keyOf={({ id }) => String(id)} />;
}
