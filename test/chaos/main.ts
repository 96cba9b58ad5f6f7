// `npm run chaos -- [flags]`: real processes under steady change and random faults, then a check of what they did.
import assert from "node:assert/strict";
import { randomInt } from "node:crypto";
import { copyFile, mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describeError, type FlagValues, flag, flagHelp, parseFlags } from "@flotilla/runtime";
import { type AuditEvent, cacheFolder, SANDBOX_USER_AGENT, type Service, waitFor } from "@flotilla/sandbox";
import { type FreshStack, onFreshStack } from "../bench/support/index.ts";
import { runScript } from "../support/script.ts";
import type { World, WorldCluster } from "../support/world.ts";
import {
  isCoordinators,
  LEADERSHIP,
  lateWrites,
  repeatedHooks,
  type Stall,
  type Takeover,
  takenFromStalled,
  toWrites,
  wrongDeletions,
} from "./checker.ts";
import { DROP_DELETIONS, type Fault, PIN } from "./faults.ts";
import { type ChaosFleet, startChaosFleet } from "./fleet.ts";
import { type MemoryTrend, readTakeovers, watchFailedAttempts, watchMemory } from "./observers.ts";
import { Random } from "./random.ts";
import { type PlannedFault, planFaults } from "./schedule.ts";
import { Workload } from "./workload.ts";

const chaosFlags = {
  minutes: flag.number("How long faults and changes go on.", 20, { min: 0.5 }),
  seed: flag.optional(
    flag.integer("Decides every fault and change. Default: a random one, which is printed.", 0),
  ),
  apps: flag.integer("How many Applications.", 30, { min: 1 }),
  clusters: flag.integer("How many clusters.", 4, { min: 1 }),
  patienceMs: flag.duration("How long the fleet has to converge once all is mended.", "6m"),
};

const SETTINGS = { "timeout.reconciliation": "15s", "timeout.reconciliation.jitter": "5s" };
/** Before this, a process is still warming up and its memory says nothing of leaks. */
const MEMORY_VERDICT_MINUTES = 10;
const ALLOWED_GROWTH = 1.15;
const GHOST_LIMIT_MS = 120_000;

type Progress = (text: string) => void;
/** What went wrong, by the promise that it breaks. */
type Verdicts = Record<string, readonly string[]>;

/** A fault waits for the last one on its target to be mended, however slowly that goes. */
async function inflictAll(plan: readonly PlannedFault[], progress: Progress): Promise<Stall[]> {
  const last = new Map<string, Promise<unknown>>();
  const inflicted = plan.map((planned) => {
    const { target } = planned.fault;
    const stalls = Promise.all([sleep(planned.atMs), last.get(target)]).then(() =>
      inflict(planned, progress),
    );
    last.set(target, stalls);
    return stalls;
  });
  return (await Promise.all(inflicted)).flat();
}

async function inflict({ fault, durationMs }: PlannedFault, progress: Progress): Promise<Stall[]> {
  progress(
    `${new Date().toISOString().slice(11, 19)} ${fault.target}: ${fault.name}, for ${Math.round(durationMs / 1000)} s`,
  );
  const fromMs = Date.now();
  const mend = await fault.strike();
  await sleep(durationMs);
  const untilMs = Date.now();
  await mend();
  return fault.delaysWrites ? [{ shard: fault.target, fromMs, untilMs }] : [];
}

async function keepChanging(workload: Workload, random: Random, lengthMs: number): Promise<void> {
  const startMs = performance.now();
  for (let atMs = 0; atMs < lengthMs; atMs += random.between(200, 2_000)) {
    await sleep(Math.max(0, startMs + atMs - performance.now()));
    await workload.change(random);
  }
}

/**
 * The random faults may never stall the leader for a whole lease. So it is frozen until the standby leads, and
 * wakes to a rollout, whose changes to the generated apps are work for whoever believes that it leads.
 */
async function deposeFrozenLeader(
  services: readonly Service[],
  workload: Workload,
  patienceMs: number,
): Promise<Stall> {
  const terms = (): Takeover[] => readTakeovers(services).filter(({ cluster }) => cluster === LEADERSHIP);
  const leader = await waitFor("a coordinator to lead", async () => {
    for (const one of services) if (await one.metric("flotilla_coordinator_leader")) return one;
    return undefined;
  });
  const fromMs = Date.now();
  leader.freeze();
  await waitFor(
    "the standby to lead",
    () => terms().some(({ shard, atMs }) => shard !== leader.name && atMs > fromMs),
    {
      timeoutMs: patienceMs,
    },
  );
  await workload.commit(workload.apps);
  const untilMs = Date.now();
  leader.thaw();
  return { shard: leader.name, fromMs, untilMs };
}

function eventually(what: string, assertion: () => Promise<void>, timeoutMs: number): Promise<string[]> {
  const outcome = waitFor(what, () => assertion().then(() => true), { timeoutMs, intervalMs: 1_000 });
  return outcome.then(
    () => [],
    (error: unknown) => [describeError(error)],
  );
}

/** Kills and relists erase the ghosts of a run by chance. So every pod is replaced unheard, with no other fault. */
async function ghostsAfterLostEvents(
  workload: Workload,
  faults: readonly Fault[],
  patienceMs: number,
): Promise<string[]> {
  for (const fault of faults) if (fault.name === DROP_DELETIONS) await fault.strike();
  await workload.commit(workload.apps);
  return [
    ...(await eventually("the last rollout", () => workload.assertConverged(), patienceMs)),
    ...(await eventually("every tree to be true again", () => workload.assertTreesTrue(), GHOST_LIMIT_MS)),
  ];
}

/** Whether the cluster was last taken as a part. */
function isSplit({ services }: ChaosFleet, { name }: WorldCluster): boolean {
  const takeovers = readTakeovers(services).filter(({ cluster }) => cluster === name);
  return takeovers.sort((a, b) => a.atMs - b.atMs).at(-1)?.part !== undefined;
}

/** The random faults may never pin the split cluster for long enough. */
async function joinDuringRollout(
  fleet: ChaosFleet,
  cluster: WorldCluster,
  workload: Workload,
  patienceMs: number,
): Promise<string[]> {
  const split = await eventually(
    "the first cluster to be split",
    async () => assert(isSplit(fleet, cluster)),
    patienceMs,
  );
  await workload.commit(workload.apps);
  await fleet.faults.find(({ name }) => name === PIN)?.strike();
  return [
    ...split,
    ...(await eventually("it to be joined", async () => assert(!isSplit(fleet, cluster)), patienceMs)),
    ...(await eventually("the rollout on the joined cluster", () => workload.assertConverged(), patienceMs)),
  ];
}

function growing(trends: readonly MemoryTrend[]): string[] {
  // A quarter without samples has no figure, and fails too.
  return trends
    .filter(({ lastingMiB: [, second = 0, , last = Number.NaN] }) => !(last <= second * ALLOWED_GROWTH))
    .map(
      ({ name }) =>
        `${name} grew by more than ${Math.round((ALLOWED_GROWTH - 1) * 100)}% after the second quarter`,
    );
}

function isFlotillas({ userAgent = "" }: AuditEvent): boolean {
  return userAgent.startsWith("flotilla") && userAgent !== SANDBOX_USER_AGENT;
}

async function keepEvidence(world: World, events: readonly AuditEvent[], seed: number): Promise<string> {
  const folder = join(cacheFolder(), "chaos", `${seed}`);
  await mkdir(folder, { recursive: true });
  await writeFile(
    join(folder, "audit.jsonl"),
    events.map((event) => `${JSON.stringify(event)}\n`),
  );
  await writeFile(join(folder, "applications.json"), JSON.stringify(await world.apps.list(), null, 2));
  for (const { name, logFile } of world.processes) await copyFile(logFile, join(folder, `${name}.log`));
  return folder;
}

async function runChaos(
  { world, plane }: FreshStack,
  flags: FlagValues<typeof chaosFlags> & { seed: number },
  progress: Progress,
): Promise<Verdicts> {
  const fleet = await startChaosFleet(world, flags.clusters);
  const workload = new Workload(world, flags.apps);
  const failedAttempts = watchFailedAttempts(world);
  await workload.create();
  await waitFor(
    "the first cluster to be split, which takes enough --apps for the --clusters",
    () => isSplit(fleet, world.cluster),
    {
      timeoutMs: flags.patienceMs,
    },
  );
  progress("The first cluster is split. Waiting for the first deployment...");
  await waitFor("the first deployment", () => workload.assertConverged().then(() => true), {
    timeoutMs: flags.patienceMs,
  });

  const lengthMs = flags.minutes * 60_000;
  const plan = planFaults(fleet.faults, new Random(`${flags.seed}/faults`), lengthMs);
  const memory = watchMemory(fleet.survivors, lengthMs);
  const [stalls] = await Promise.all([
    inflictAll(plan, progress),
    keepChanging(workload, new Random(`${flags.seed}/changes`), lengthMs),
  ]);

  progress("All is mended. Waiting for the apps...");
  const behind = await eventually(
    "every app to converge",
    () => workload.assertConverged(),
    flags.patienceMs,
  );
  progress("Waiting for the trees...");
  const ghosts = await eventually("every tree to be true", () => workload.assertTreesTrue(), GHOST_LIMIT_MS);
  progress("Replacing every pod while deletion events are dropped...");
  ghosts.push(...(await ghostsAfterLostEvents(workload, fleet.faults, flags.patienceMs)));
  progress("Freezing the leader until it is deposed...");
  stalls.push(await deposeFrozenLeader(fleet.services, workload, flags.patienceMs));
  behind.push(
    ...(await eventually(
      "the rollout under a new leader",
      () => workload.assertConverged(),
      flags.patienceMs,
    )),
  );
  progress("Joining the split cluster during a rollout...");
  behind.push(...(await joinDuringRollout(fleet, world.cluster, workload, flags.patienceMs)));
  progress("Reading the audit log...");
  const events = await plane.auditEvents(isFlotillas);
  const writes = toWrites(
    events,
    (namespace, name) => workload.clusterOf(namespace, name),
    (name) => workload.positionOf(name),
  );
  const claims = readTakeovers(fleet.services);
  const late = lateWrites(writes, claims, stalls);
  const takeovers = claims.filter(({ cluster }) => cluster !== LEADERSHIP);
  const terms = claims.filter(({ cluster }) => cluster === LEADERSHIP);
  const deposed = takenFromStalled(terms, stalls);
  const leaderWrites = writes.filter(isCoordinators).length;
  const forced = takenFromStalled(takeovers, stalls);
  const parts = takeovers.filter(({ part }) => part);
  const joins = takeovers.filter(
    ({ cluster, part, atMs }) => !part && parts.some((one) => one.cluster === cluster && one.atMs < atMs),
  ).length;
  const hooks = writes.filter(({ created, resource }) => created && resource === "jobs").length;
  const deletions = writes.filter(({ verb, resource }) => verb === "delete" && resource !== "jobs").length;

  console.log(
    `\nSeed ${flags.seed}: ${plan.length} faults, ${workload.counts.commits} commits, ${workload.counts.handEdits} hand edits.`,
  );
  console.log(
    `Flotilla made ${writes.length} writes, ${deletions} prunes and ${hooks} hook runs, and took clusters ${takeovers.length} times, ${forced} of them from a stalled shard.`,
  );
  console.log(
    `${parts.length} of those takeovers were of a part, and ${joins} of a cluster that had been split.`,
  );
  console.log(
    `The coordinators made ${leaderWrites} of those writes, and took the leadership ${terms.length} times, ${deposed} of them from a stalled leader.`,
  );
  console.log(
    [`${late.withinWindow.length} late writes fell within the documented window.`, ...late.withinWindow].join(
      "\n  ",
    ),
  );
  for (const { name, quartersMiB, lastingMiB } of memory()) {
    const [resident, lasting] = [quartersMiB, lastingMiB].map((each) => each.map(Math.round).join(", "));
    console.log(`${name}, median MiB by quarter: ${resident}; lasting: ${lasting}`);
  }
  console.log(`The logs are in ${await keepEvidence(world, events, flags.seed)}.\n`);
  return {
    "there were prunes, hooks and takeovers from a stalled shard":
      deletions > 0 && hooks > 0 && forced > 0 ? [] : ["so the checks below prove nothing"],
    "coordinators wrote, and one took over from a stalled leader":
      leaderWrites > 0 && deposed > 0 ? [] : ["so the check of a former leader's writes proves nothing"],
    "a cluster was split, and joined again": joins > 0 ? [] : ["so the checks prove nothing of parts"],
    "no service ends by itself": fleet.services.filter(({ running }) => !running).map(({ name }) => name),
    "every app converges to its last commit": behind,
    "nothing that Git holds is deleted": wrongDeletions(writes, workload.removedAtMs),
    "no former owner or leader writes outside the window": late.outsideWindow,
    "no hook runs twice": repeatedHooks(writes, failedAttempts),
    "no tree holds a ghost": ghosts,
    ...(flags.minutes >= MEMORY_VERDICT_MINUTES && { "memory is flat": growing(memory()) }),
  };
}

await runScript(async (progress) => {
  const argv = process.argv.slice(2);
  if (argv.includes("--help"))
    return console.log(flagHelp("npm run chaos --", "A seeded run of random faults.", chaosFlags));
  const given = parseFlags(chaosFlags, argv, process.env);
  const flags = { ...given, seed: given.seed ?? randomInt(1_000_000) };
  progress(`Seed ${flags.seed}. Starting a control plane and the fleet...`);
  const options = { audit: true, workloads: true, clusters: 0, settings: SETTINGS };
  const verdicts = Object.entries(await onFreshStack(options, (stack) => runChaos(stack, flags, progress)));
  for (const [promise, breaches] of verdicts) {
    console.log(
      [`${breaches.length === 0 ? "ok    " : "FAILED"} ${promise}`, ...breaches.slice(0, 20)].join(
        "\n         ",
      ),
    );
  }
  if (verdicts.some(([, breaches]) => breaches.length > 0)) process.exitCode = 1;
});
