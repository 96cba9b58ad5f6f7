import { type Application, globMatch, parseDurationMs, type SyncWindow } from "@flotilla/proto";
import { CronExpressionParser } from "cron-parser";
import type { Project } from "./effective.ts";
import type { ClusterIdentity } from "./permissions.ts";

/** `recheckAtMs` is when a window next opens or closes. It is absent where only an edit can help. */
export type WindowBlock = { readonly message: string; readonly recheckAtMs?: number };

type WindowState = { readonly window: SyncWindow; readonly isActive: boolean; readonly changesAtMs: number };

const CRON_FIELD =
  /^([\d*?,/-]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|sun|mon|tue|wed|thu|fri|sat)+$/i;

/** Why the project's sync windows forbid a sync at `wallMs`, or undefined. A malformed window forbids it. */
export function syncWindowBlock(
  project: Project,
  app: Application,
  cluster: ClusterIdentity,
  { manual, wallMs }: { readonly manual: boolean; readonly wallMs: number },
): WindowBlock | undefined {
  const states: WindowState[] = [];
  for (const window of project.spec.syncWindows ?? []) {
    if (!applies(window, app, cluster)) continue;
    try {
      states.push(stateAt(window, wallMs));
    } catch (error) {
      const reason = error instanceof Error ? error.message : String(error);
      return {
        message: `sync window "${window.schedule}" of project '${project.name}' is invalid: ${reason}`,
      };
    }
  }
  const denying = states.filter(({ window, isActive }) => window.kind === "deny" && isActive);
  const allowing = states.filter(({ window }) => window.kind === "allow");
  const closed = allowing.some(({ isActive }) => isActive) ? [] : allowing;
  const blocking = denying.length > 0 ? denying : closed;
  if (blocking.every(({ window }) => manual && window.manualSync)) return undefined;
  const schedules = blocking.map(({ window }) => `"${window.schedule}" for ${window.duration}`).join(", ");
  return {
    message: `blocked by sync window: ${denying.length > 0 ? "inside deny" : "outside allow"} window ${schedules}`,
    recheckAtMs: Math.min(...states.map(({ changesAtMs }) => changesAtMs)),
  };
}

function applies(window: SyncWindow, app: Application, cluster: ClusterIdentity): boolean {
  const criteria: readonly (readonly [string[] | undefined, string[]])[] = [
    [window.applications, [app.metadata.name]],
    [window.clusters, [cluster.name, cluster.server]],
    [window.namespaces, [app.spec.destination.namespace ?? ""]],
  ];
  const outcomes = criteria.flatMap(([patterns, values]) =>
    patterns?.length ? [patterns.some((pattern) => values.some((value) => globMatch(pattern, value)))] : [],
  );
  return outcomes.includes(true) && !(window.andOperator && outcomes.includes(false));
}

function stateAt(window: SyncWindow, wallMs: number): WindowState {
  if (window.kind !== "allow" && window.kind !== "deny") throw new Error("kind must be allow or deny");
  const durationMs = parseDurationMs(window.duration ?? "");
  if (!durationMs) throw new Error("duration must be such as 30m or 2h");
  // cron-parser also takes seconds, `@daily` and `L`, which Argo CD refuses.
  const fields = (window.schedule ?? "").trim().split(/\s+/);
  if (fields.length !== 5 || !fields.every((field) => CRON_FIELD.test(field))) {
    throw new Error("schedule must be five cron fields");
  }
  const options = { currentDate: new Date(wallMs - durationMs), tz: window.timeZone || "UTC" };
  const opensAtMs = CronExpressionParser.parse(fields.join(" "), options).next().getTime();
  const isActive = opensAtMs <= wallMs;
  return { window, isActive, changesAtMs: isActive ? opensAtMs + durationMs : opensAtMs };
}
