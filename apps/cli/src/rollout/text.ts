import type { ApiRollout, RolloutStep } from "@flotilla/proto";
import { isData, note, print, sections } from "../output/print.ts";
import { type Column, fields, table } from "../output/table.ts";
import { ago, duration, oneLine, shortRevisions } from "../output/text.ts";
import type { Format } from "../program/options.ts";

type Row = RolloutStep & { readonly number: number };

const STEP_COLUMNS: readonly Column<Row>[] = [
  { header: "STEP", value: (row) => row.number },
  { header: "STATE", value: (row) => row.state },
  { header: "HEALTHY", value: ({ healthy, apps }) => `${healthy}/${apps}` },
  { header: "FAILED", value: (row) => row.failed },
  { header: "BUDGET", value: (row) => row.budget },
  {
    header: "SOAK",
    value: ({ soakEndsAt }) => soakEndsAt && `${duration(Date.parse(soakEndsAt) - Date.now())} left`,
    optional: true,
  },
  {
    header: "GATE",
    value: ({ gated, promoted }) =>
      gated ? (promoted ? `promoted by ${promoted.by}` : "closed") : undefined,
    optional: true,
  },
];

const FAILURE_COLUMNS: readonly Column<ApiRollout["failures"][number]>[] = [
  { header: "APP", value: (app) => app.name },
  { header: "STEP", value: (app) => app.step },
  { header: "FAILURE", value: (app) => app.reason },
];

function names(
  apps: { readonly count: number; readonly names: readonly string[] } | undefined,
): string | undefined {
  const more = apps ? apps.count - apps.names.length : 0;
  return (
    apps && apps.names.join(", ") + (more > 0 ? ` and ${more} more, which flotilla appset get lists` : "")
  );
}

export function describeRollout(rollout: ApiRollout, name: string): string[] {
  const { id, state, message, revisions, startedAt, paused, rollback, steps, failures, promotable } = rollout;
  return sections(
    fields([
      ["Set", name],
      ["Rollout", `${id}, started ${ago(startedAt)}`],
      ["Revision", shortRevisions(revisions)],
      ["State", `${state}: ${message}`],
      ["Paused", paused && [`by ${paused.by} ${ago(paused.at)}`, paused.reason].filter(Boolean).join(": ")],
      ["Not restored", names(rollback?.failed)],
      ["Left alone", names(rollback?.leftAlone)],
      ["Problem", rollout.problem],
      ["Note", rollout.isCurrent ? undefined : "no coordinator has seen the set's latest change yet"],
    ]),
    table(
      STEP_COLUMNS,
      steps.map((step, index) => ({ ...step, number: index + 1 })),
    ),
    failures.length > 0 ? table(FAILURE_COLUMNS, failures) : [],
    promotable
      ? [`To open the gate of step ${promotable}, run: flotilla rollout promote ${name} --id ${id}`]
      : [],
  );
}

/** Prints one line for each change. If standard output carries JSON or YAML, the lines go to standard error. */
export function progressPrinter(format: Format | undefined): (rollout: ApiRollout) => void {
  let last: string | undefined;
  return ({ state, message, revisions }) => {
    const line = oneLine(`${shortRevisions(revisions)} ${state}: ${message}`);
    if (line === last) return;
    last = line;
    if (isData(format)) note(line);
    else print([line]);
  };
}
