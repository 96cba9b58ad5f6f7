import { parseDurationMs } from "@flotilla/proto";
import type { Command } from "commander";
import { examples } from "../program/help.ts";
import { addHubOptions, amount, invalid, nonEmpty, outputOption } from "../program/options.ts";
import { selecting } from "./app/shared.ts";

const DAY_MS = 86_400_000;

export function register(program: Command): void {
  const command = selecting(
    program.command("history").description("List who deployed what, across all apps, newest first"),
  )
    .option("-c, --cluster <name|url>", "only deployments of this cluster's apps", nonEmpty)
    .option("--user <name>", "only those that this user started; or automated", nonEmpty)
    .option(
      "--since <time>",
      "only from this time on: 2h, 7d, or a date such as 2026-05-01T09:00Z",
      pointInTime,
    )
    .option("--limit <n>", "the most to show; 0 shows all", amount, 50)
    .option("-A, --all-namespaces", "look in every namespace of the hub")
    .addOption(outputOption("wide"))
    .addHelpText(
      "after",
      examples(["What reached a cluster today", "flotilla history --cluster prod-eu --since 24h"]),
    )
    .action(async (options) => (await import("../history/history.ts")).history(options));
  addHubOptions(command);
}

/** Milliseconds since the epoch. */
function pointInTime(text: string): number {
  const agoMs = /^\d+d$/.test(text) ? Number.parseInt(text, 10) * DAY_MS : parseDurationMs(text);
  if (agoMs !== undefined) return Date.now() - agoMs;
  const timeMs = /^\d{4}-\d\d-\d\d/.test(text) ? Date.parse(text) : Number.NaN;
  return Number.isNaN(timeMs)
    ? invalid("Expected a duration such as 2h or 7d, or a date such as 2026-05-01.")
    : timeMs;
}
