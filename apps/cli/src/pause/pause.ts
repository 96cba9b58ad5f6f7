import { shownMessages, standstillOf } from "@flotilla/control";
import { isKubeError, Kinds } from "@flotilla/kube";
import {
  type Application,
  coversApp,
  describePause,
  kubeTime,
  type Pause,
  pausedScope,
  pauseRemedy,
  type StoredPause,
  some,
} from "@flotilla/proto";
import { describeError, sleep } from "@flotilla/runtime";
import { type Hub, withHub } from "../hub/connect.ts";
import { whoAmI } from "../hub/identity.ts";
import { listApps } from "../hub/select.ts";
import { type HubSurroundings, readSurroundings } from "../hub/surroundings.ts";
import { note, present } from "../output/print.ts";
import { count, oneLine } from "../output/text.ts";
import { deadline } from "../program/deadline.ts";
import { ExitCode, unavailable, usageError } from "../program/errors.ts";
import type { HubOptions, OutputOptions, TimeoutOptions } from "../program/options.ts";
import { pauseId, removePauses, type Scope, storePause } from "./store.ts";

const MAX_REASON_LENGTH = 200;
const LONGEST_PAUSE_MS = 10 * 365 * 86_400_000;
const POLL_MS = 500;

interface ScopeOptions extends HubOptions, OutputOptions {
  readonly selector?: string;
  readonly project?: string;
}

interface PauseOptions extends ScopeOptions, TimeoutOptions {
  readonly reason: string;
  readonly for?: number;
  readonly until?: number;
}

function scopeOf({ selector, project }: ScopeOptions): Scope {
  if (selector !== undefined) return { scope: "clusters", target: selector.trim() };
  return project === undefined ? { scope: "fleet" } : { scope: "project", target: project };
}

function endOf(options: PauseOptions, nowMs: number): string | undefined {
  const untilMs = options.for === undefined ? options.until : nowMs + options.for;
  if (untilMs === undefined) return undefined;
  if (untilMs <= nowMs) throw usageError("the pause would have ended already");
  if (untilMs > nowMs + LONGEST_PAUSE_MS) throw usageError("that end is too far off; give none");
  return kubeTime(Math.ceil(untilMs / 1000) * 1000);
}

export async function pause(options: PauseOptions): Promise<void> {
  const reason = oneLine(options.reason);
  if (reason.length > MAX_REASON_LENGTH) throw usageError(`--reason is over ${MAX_REASON_LENGTH} characters`);
  const until = endOf(options, Date.now());
  const scope = scopeOf(options);
  await withHub(options, async (hub) => {
    const [by] = await Promise.all([whoAmI(hub, deadline(0)), requireTarget(hub, scope)]);
    const record = { ...scope, reason, by, at: kubeTime(Date.now()), until } as StoredPause;
    const stored = await storePause(hub, record);
    await present(options.output, stored, () => [
      oneLine(describePause(stored)),
      oneLine(pauseRemedy(stored)),
    ]);
    await awaitShards(hub, stored, options.timeout).catch((error: unknown) =>
      note(oneLine(`The pause is stored, but whether the shards know of it is not: ${describeError(error)}`)),
    );
  });
}

/** A pause of nothing, through a typo, would leave someone believing that production is safe. */
async function requireTarget(hub: Hub, scope: Scope): Promise<void> {
  const { kube, namespace } = hub;
  if (scope.scope === "clusters") {
    const { clusters } = await readSurroundings(hub, []);
    const candidate = { id: "", reason: "", ...scope };
    if (clusters && ![...clusters.clusters.values()].some((cluster) => coversApp(candidate, "", cluster)))
      throw unavailable(`no cluster in namespace "${namespace}" matches ${scope.target}`);
    return;
  }
  const fieldSelector = scope.target && `metadata.name=${scope.target}`;
  const projects = await kube
    .listPage(Kinds.appProject, { namespace, fieldSelector, limit: 1, metadataOnly: true })
    .catch((error: unknown) => (isKubeError(error, "Forbidden") ? undefined : Promise.reject(error)));
  if (projects?.items.length !== 0) return;
  throw unavailable(
    scope.target
      ? `no project "${scope.target}" in namespace "${namespace}"`
      : `namespace "${namespace}" has no project, and so no fleet: is --namespace right?`,
  );
}

/** Each shard confirms the pause by a condition on its apps. One that is down, or of an earlier release, does not. */
async function awaitShards(hub: Hub, stored: Pause, timeoutMs: number): Promise<void> {
  const startedMs = hub.kube.clock.nowMs();
  const around = await readSurroundings(hub, []);
  for (let waitMs = POLL_MS; ; waitMs *= 2) {
    const covered = (await listApps(hub, {})).filter((app) => isExpected(app, stored, around));
    const silent = covered.filter(
      (app) => !shownMessages(app, "automation-paused").includes(describePause(stored)),
    );
    const leftMs = startedMs + timeoutMs - hub.kube.clock.nowMs();
    if (stored.scope === "clusters" && !around.clusters) {
      if (covered.length > 0 || leftMs <= 0) return reportUnchecked(covered.length);
    } else if (silent.length === 0) return note(`Confirmed for ${count(covered.length, "app")}.`);
    if (leftMs <= 0) {
      const names = some(silent.map(({ metadata }) => metadata.name));
      return note(
        `Not yet confirmed for ${silent.length} of ${count(covered.length, "app")} (${names}). Their shards may be ` +
          "busy or down, or of an earlier release, which ignores pauses.",
      );
    }
    await sleep(hub.kube.clock, Math.min(waitMs, leftMs), deadline(0));
  }
}

/** Without the clusters' labels, nobody can say which apps ought to show the pause. */
function reportUnchecked(shownBy: number): void {
  const seen = shownBy > 0 ? `It shows on ${count(shownBy, "app")} so far` : "No app shows the pause yet";
  note(
    `${seen}. You may not read the clusters' Secrets, so the selector is unchecked; see flotilla app list.`,
  );
  if (shownBy === 0) process.exitCode = ExitCode.failed;
}

function isExpected(app: Application, stored: Pause, around: HubSurroundings): boolean {
  const { cluster } = around.of(app);
  const isShown = shownMessages(app, "automation-paused").includes(describePause(stored));
  return isShown || (coversApp(stored, app.spec.project, cluster) && !standstillOf(app, { cluster }));
}

export async function resume(
  options: ScopeOptions & { readonly all?: boolean; readonly record?: string },
): Promise<void> {
  const scope = scopeOf(options);
  const id = options.record ?? pauseId(scope);
  // A record that was written by hand can have any key.
  const isChosen = (one: Pause): boolean =>
    options.all === true ||
    one.id === id ||
    (!options.record && one.scope !== "unreadable" && pauseId(one) === id);
  const { ended, left } = await withHub(options, (hub) => removePauses(hub, isChosen));
  await present(options.output, { ended, left }, () => [
    ...ended.map((one) => oneLine(`resumed ${one.scope === "unreadable" ? one.id : pausedScope(one)}`)),
    ...left.map((one) => oneLine(`${describePause(one)}; ${pauseRemedy(one)}`)),
  ]);
  if (ended.length > 0) return;
  if (left.length > 0)
    throw new Error(`there is no pause ${options.record ?? `of just ${pausedScope(scope)}`}`);
  note("Nothing is paused.");
}
