import { type Bodies, type Clock, inBackground, sleep } from "@flotilla/runtime";
import { AMPLE, type MemoryBudget, type MemoryPressure } from "./memory-budget.ts";

/** A loaded kind that can give its memory back. */
export interface Sheddable {
  readonly isWanted: boolean;
  weighBytes(): number;
  shed(): void;
}

const CHECK_MS = 100;
/** Freed memory takes a moment to reach the operating system. */
const SETTLE_MS = 1000;
/** Failing the apps that need one kind is better than the whole shard being killed. */
const SHED_USED_RATIO = 0.97;
/** Giving up a smaller kind would free next to nothing. */
const MIN_SHED_BYTES = 256 << 10;
/** Kinds in use are given up only where the cache holds this share of the budget, and so is what fills it. */
const CULPRIT_SHARE = 0.25;
/** Looking for bodies that nobody has asked for visits every app. */
const FORGET_INTERVAL_MS = 5000;

/** Bodies can be fetched again, so they go before any kind does. Start this before `shedWhenCritical`. */
export function dropBodiesWhenShort(
  memory: MemoryBudget,
  clock: Clock,
  signal: AbortSignal,
  bodies: Pick<Bodies, "shrinkTo">,
  forgetUnasked: () => void,
): void {
  let forgotAtMs = Number.NEGATIVE_INFINITY;
  watchPressure(memory, clock, signal, ({ level }) => {
    if (level === "critical") bodies.shrinkTo(0);
    if (level === "normal" || clock.nowMs() < forgotAtMs + FORGET_INTERVAL_MS) return;
    forgotAtMs = clock.nowMs();
    forgetUnasked();
  });
}

/** Lists stop at the budget by themselves. This is for growth by watch: the largest kind goes, unused ones first. */
export function shedWhenCritical(
  memory: MemoryBudget,
  clock: Clock,
  signal: AbortSignal,
  loadedKinds: () => readonly Sheddable[],
): void {
  let last = { atMs: Number.NEGATIVE_INFINITY, isSettling: false, wasDire: false };
  watchPressure(memory, clock, signal, (pressure) => {
    if (pressure.level !== "critical") return;
    // Weighing visits every entry, so it is repeated early only when kinds in use come into question.
    const isWorse = isDire(pressure) && !last.wasDire && !last.isSettling;
    if (clock.nowMs() < last.atMs + SETTLE_MS && !isWorse) return;
    const kind = firstToGo(loadedKinds(), memory.budgetBytes);
    const goes = kind !== undefined && mustGo(kind, pressure) && mustGo(kind, memory.confirmedPressure());
    if (goes) kind.shed();
    last = { atMs: clock.nowMs(), isSettling: goes, wasDire: isDire(pressure) };
  });
}

/** It looks less often while memory is ample, since each timer costs an idle shard CPU. */
function watchPressure(
  memory: MemoryBudget,
  clock: Clock,
  signal: AbortSignal,
  check: (pressure: MemoryPressure) => void,
): void {
  inBackground("watching the memory", signal, async () => {
    for (let waitMs = CHECK_MS; ; ) {
      await sleep(clock, waitMs, signal);
      const pressure = memory.pressure();
      check(pressure);
      waitMs = pressure.ratio < AMPLE.ratio ? AMPLE.sampleMs : CHECK_MS;
    }
  });
}

function isDire({ ratio }: MemoryPressure): boolean {
  return ratio >= SHED_USED_RATIO;
}

function mustGo({ isWanted }: Sheddable, pressure: MemoryPressure): boolean {
  return isWanted ? isDire(pressure) : pressure.level === "critical";
}

function firstToGo(kinds: readonly Sheddable[], budgetBytes: number): Sheddable | undefined {
  const weighed = kinds.map((kind) => ({ kind, bytes: kind.weighBytes() }));
  const isCulprit = weighed.reduce((sum, { bytes }) => sum + bytes, 0) >= budgetBytes * CULPRIT_SHARE;
  const [first] = weighed
    .filter(({ kind, bytes }) => bytes >= MIN_SHED_BYTES && (isCulprit || !kind.isWanted))
    .sort((one, other) => Number(one.kind.isWanted) - Number(other.kind.isWanted) || other.bytes - one.bytes);
  return first?.kind;
}
