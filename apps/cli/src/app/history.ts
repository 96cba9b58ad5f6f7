import { initiatorOf } from "@flotilla/control";
import { type HistoryEntry, revisionsOf, sourcesOf } from "@flotilla/proto";
import { withHub } from "../hub/connect.ts";
import { getApp } from "../hub/select.ts";
import { note, present } from "../output/print.ts";
import { type Column, table } from "../output/table.ts";
import { ago, shortRevisions } from "../output/text.ts";
import { deadline } from "../program/deadline.ts";
import type { HubOptions, OutputOptions } from "../program/options.ts";

const COLUMNS: readonly Column<HistoryEntry>[] = [
  { header: "ID", value: (entry) => entry.id },
  { header: "REVISION", value: (entry) => shortRevisions(revisionsOf(entry)) },
  { header: "DEPLOYED", value: (entry) => entry.deployedAt },
  { header: "AGE", value: (entry) => ago(entry.deployedAt)?.replace(" ago", "") },
  { header: "BY", value: initiatorOf },
  {
    header: "TARGET",
    value: (entry) =>
      sourcesOf(entry)
        .map((one) => one.targetRevision || "HEAD")
        .join(),
    wide: true,
  },
  {
    header: "REPO",
    value: (entry) =>
      sourcesOf(entry)
        .map((one) => one.repoURL)
        .join(),
    wide: true,
  },
];

export async function history(name: string, options: HubOptions & OutputOptions): Promise<void> {
  const app = await withHub(options, (hub) => getApp(hub, name, deadline(0)));
  const entries = app.status?.history ?? [];
  await present(options.output, entries, () => {
    if (entries.length === 0) note(`${name} has not been deployed yet.`);
    return entries.length === 0 ? [] : table(COLUMNS, entries, options.output === "wide");
  });
}
