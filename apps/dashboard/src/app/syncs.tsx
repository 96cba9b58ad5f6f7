import { type ApiApp, withoutApproveCommand } from "@flotilla/proto";
import type { ReactElement } from "react";
import { Badge, toneOf } from "../ui/badge.tsx";
import { ago } from "../ui/format.ts";
import { Empty, Notice } from "../ui/states.tsx";
import { type Column, Note, Table } from "../ui/table.tsx";
import { Revisions } from "./plan.tsx";

type Operation = Omit<NonNullable<ApiApp["lastOperation"]>, "earlierFailure">;
type Result = Operation["results"][number];
type Deployment = ApiApp["history"][number];

/** These are given whole above the table, where a long message is cut before its cause. */
const FAILURES_SHOWN = 5;

const RESULT_COLUMNS: readonly Column<Result>[] = [
  { title: "Phase", widthRem: 7, cell: ({ syncPhase }) => syncPhase },
  {
    title: "Resource",
    widthRem: 16,
    grow: 2,
    cell: ({ kind, name, hookType }) => (
      <>
        <Note text={hookType ? `${kind} hook` : kind} /> {name}
      </>
    ),
  },
  {
    title: "Result",
    widthRem: 9,
    cell: ({ outcome }) => <Badge word={outcome} />,
  },
  { title: "Message", widthRem: 16, grow: 3, cell: ({ message }) => <Note text={message} /> },
];

const HISTORY_COLUMNS: readonly Column<Deployment>[] = [
  { title: "Id", widthRem: 5, cell: ({ id }) => id },
  {
    title: "Revision",
    widthRem: 8,
    grow: 1,
    cell: ({ revisions }) => <Revisions of={revisions} />,
  },
  { title: "Deployed", widthRem: 8, grow: 1, cell: ({ deployedAt }) => deployedAt && ago(deployedAt) },
  { title: "Started by", widthRem: 8, grow: 1, cell: ({ initiatedBy }) => initiatedBy },
];

export function LastSync({ operation }: { readonly operation: ApiApp["lastOperation"] }): ReactElement {
  if (!operation) return <Empty title="Never synced" />;
  return (
    <>
      {operation.earlierFailure && (
        <section className="card flush earlier-sync" aria-label="Last real sync">
          <Outcome operation={operation.earlierFailure} />
        </section>
      )}
      <Outcome operation={operation} />
      <Table
        label={operation.dryRun ? "Dry run results" : "Sync results"}
        columns={RESULT_COLUMNS}
        rows={operation.results}
        keyOf={(_, index) => String(index)}
      />
    </>
  );
}

function Outcome({ operation }: { readonly operation: Operation }): ReactElement {
  const { phase, message = "", revisions, startedAt, initiatedBy, dryRun, retryCount, results } = operation;
  const failures = results.filter(({ outcome }) => toneOf(outcome) === "bad");
  const facts = [startedAt && `started ${ago(startedAt)}`, initiatedBy, retryCount && `retry ${retryCount}`];
  const hasPassed = dryRun && phase === "Succeeded";
  return (
    <>
      <header>
        {dryRun && <Badge word="Dry run" tone="warn" />}
        <Badge word={hasPassed ? "Passed" : phase} />
        {revisions.length > 0 && <Revisions of={revisions} />}
        <span className="grow">
          {hasPassed ? "Nothing was changed, and no hook was run." : withoutApproveCommand(message)}
        </span>
        <span className="muted">{facts.filter(Boolean).join(" · ")}</span>
      </header>
      {failures.length > 0 && (
        <div className="failures">
          {failures.slice(0, FAILURES_SHOWN).map(({ kind, namespace, name, syncPhase, message }) => (
            <Notice key={`${syncPhase} ${kind} ${namespace} ${name}`} tone="bad" title={`${kind} ${name}`}>
              {message}
            </Notice>
          ))}
        </div>
      )}
    </>
  );
}

export function History({ history }: Pick<ApiApp, "history">): ReactElement {
  if (history.length === 0)
    return <Empty title="No history">Each successful full sync is listed here.</Empty>;
  return <Table label="History" columns={HISTORY_COLUMNS} rows={history} keyOf={({ id }) => String(id)} />;
}
