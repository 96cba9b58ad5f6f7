import { abortable, type Body, type Clock, FlotillaError, type Release } from "@flotilla/runtime";
import type { Shortage } from "../core/snapshot.ts";
import type { Manifest } from "../core/sources/rendered.ts";
import type { AppBudget, Occupant } from "./app-budget.ts";
import { expectedLive, type Need, NO_SIZE, needOf, type Size, sizeOf } from "./estimate.ts";
import { Turn } from "./turn.ts";

/** A reconcile is expected within this of the turn or the manifests that it waits for. */
const PICK_UP_MS = 5_000;
/** An app that did not fit is measured again after this, as a commit may have made it smaller. */
const REMEASURE_MS = 180_000;
/** An app may grow by this factor before it has to be let in again, or to wait for a larger turn. */
const TOLERANCE = 1.2;

type Held = "arrived" | "manifests" | "live";
type Measured = { readonly size: Size; readonly packed: readonly Body[] };

const measuredRenders = new WeakMap<readonly Manifest[], Measured>();

function measure(bodies: readonly Body[]): Measured {
  return { size: sizeOf(bodies), packed: bodies.filter(({ isPacked }) => isPacked) };
}

function measureRender(manifests: readonly Manifest[]): Measured {
  const measured = measuredRenders.get(manifests) ?? measure(manifests.map(({ body }) => body));
  measuredRenders.set(manifests, measured);
  return measured;
}

export function isAtHand(manifests: readonly Manifest[]): boolean {
  return measureRender(manifests).packed.every((body) => body.isAtHand);
}

/** One app's part of the budget: what it needs, whether that fits, and its turn. */
export class Reservation implements Occupant {
  /** Of its largest render. It is remembered while the manifests are fetched again. */
  manifests: Size = NO_SIZE;
  live: Size = NO_SIZE;
  need: Need = needOf(NO_SIZE, NO_SIZE);
  readonly #turn: Turn;
  /** While the app works, its bodies keep their texts. */
  readonly #holds: Partial<Record<Held, Release>> = {};
  #admittedBytes = 0;
  #refusal: { readonly need: Need; readonly budgetBytes: number; readonly atMs: number } | undefined;
  /** Since when an app that has never been rendered has waited for the process to have memory again. */
  #newSinceMs: number | undefined;

  constructor(
    private readonly budget: AppBudget,
    private readonly clock: Clock,
    private readonly wake: () => void,
  ) {
    this.#turn = new Turn(budget.large, clock, () => this.#letGo());
    budget.occupants.add(this);
  }

  /** What the app would take on a shard that had room for it. */
  get wanted(): Occupant {
    const need = this.#refusal?.need ?? this.need;
    const restBytes = need.restBytes + this.manifests.packedBytes + this.live.packedBytes;
    return { manifests: this.manifests, need: { ...need, restBytes } };
  }

  /** The app has turned out to need more than its running reconcile was given. */
  get isOutgrown(): boolean {
    return !this.budget.isSmall(this.need) && this.need.workBytes > TOLERANCE * this.#turn.bytes;
  }

  /** Throws with the code `outgrown` if the app has been refused. Its next reconcile then says so. */
  assertAdmitted(): void {
    if (this.#refusal) throw new FlotillaError("outgrown", "the app does not fit the shard's memory budget");
  }

  /** Keeps the texts of manifests that have just come. It throws if they are an app's first, and do not fit. */
  receive(manifests: readonly Manifest[]): void {
    const { size, packed } = measureRender(manifests);
    if (this.manifests === NO_SIZE) this.#admit(needOf(size, expectedLive(size)));
    this.assertAdmitted();
    this.#hold("arrived", packed);
  }

  /** Takes in every render that the app has, and keeps their texts until its next reconcile ends. */
  setRenders(renders: readonly (readonly Manifest[])[]): void {
    const measured = renders.map(measureRender);
    const packed = measured.flatMap((one) => one.packed);
    this.#hold("manifests", packed);
    const [largest] = measured.map(({ size }) => size).sort((a, b) => b.bytes - a.bytes);
    if (largest && largest !== this.manifests) this.#resize(largest, this.#liveFor(largest));
  }

  /** `lacksSome` says that some desired objects do not exist yet, so that a sync will add to these. */
  setLive(bodies: readonly Body[], lacksSome: boolean): void {
    const { size, packed } = measure(bodies);
    this.#hold("live", packed);
    const expected = expectedLive(this.manifests);
    this.#resize(this.manifests, lacksSome && expected.bytes > size.bytes ? expected : size);
  }

  /**
   * Begins a reconcile, which `leave` must end. With a shortage it may only report that, and the app is woken
   * when its turn comes. `requestedMs` is when somebody last asked for a refresh or a sync.
   */
  enter(requestedMs: number): Shortage | undefined {
    const shortage = this.#shortage(requestedMs);
    this.#turn.begin();
    return shortage;
  }

  /** `nextInMs` is set where another reconcile will go on with this one's work. */
  leave(nextInMs: number | undefined): void {
    this.#turn.end(nextInMs === undefined ? 0 : nextInMs + PICK_UP_MS);
  }

  /** Runs `fetch` once there is room for manifests of this size. It rejects as `assertAdmitted` does. */
  async whileLoading<Value>(bytes: number, signal: AbortSignal, fetch: () => Promise<Value>): Promise<Value> {
    const manifests = { ...this.manifests, bytes };
    const need = needOf(manifests, this.#liveFor(manifests));
    if (this.budget.isSmall(need)) return this.budget.small.run(need.workBytes, signal, fetch);
    this.#admit(need);
    this.assertAdmitted();
    while (!this.#turn.covers(need.workBytes))
      await abortable(this.#turn.ask(need.workBytes, PICK_UP_MS), signal);
    this.#turn.begin();
    let keepMs = 0;
    try {
      const value = await fetch();
      keepMs = PICK_UP_MS;
      return value;
    } finally {
      this.#turn.end(keepMs);
    }
  }

  close(): void {
    this.budget.occupants.delete(this);
    this.#turn.abandon();
  }

  #shortage(requestedMs: number): Shortage | undefined {
    const { budget, clock } = this;
    const { budgetBytes } = budget;
    if (this.#refusal && this.#mayTryAgain(this.#refusal, requestedMs)) this.#refusal = undefined;
    if (!this.#refusal && !budget.isSmall(this.need)) this.#admit(this.need);
    if (this.#refusal) {
      const { need, budgetBytes: neededBudgetBytes } = this.#refusal;
      return { kind: "refused", bytes: need.restBytes + need.workBytes, budgetBytes, neededBudgetBytes };
    }
    const isHeldBack = this.manifests === NO_SIZE && budget.level() === "critical";
    this.#newSinceMs = isHeldBack ? (this.#newSinceMs ?? clock.nowMs()) : undefined;
    if (this.#newSinceMs !== undefined)
      return { kind: "full", budgetBytes, waitedMs: clock.nowMs() - this.#newSinceMs };
    const bytes = this.need.workBytes;
    if (!this.isOutgrown || this.#turn.covers(bytes)) return undefined;
    this.#turn.ask(bytes, PICK_UP_MS).then(this.wake, () => undefined);
    return { kind: "queued", bytes, budgetBytes, waitedMs: this.#turn.waitedMs };
  }

  #mayTryAgain({ need, atMs }: { need: Need; atMs: number }, requestedMs: number): boolean {
    const { budget, clock } = this;
    const isDue = requestedMs > atMs || clock.nowMs() - atMs >= REMEASURE_MS;
    return isDue || budget.admit(this, need) === undefined;
  }

  /** An app that has been let in stays in, however the others grow. */
  #admit(need: Need): void {
    if (need.workBytes <= TOLERANCE * this.#admittedBytes) return;
    const budgetBytes = this.budget.admit(this, need);
    this.#admittedBytes = budgetBytes === undefined ? need.workBytes : 0;
    if (budgetBytes === undefined) return;
    this.#refusal = { need, budgetBytes, atMs: this.clock.nowMs() };
    this.#resize(NO_SIZE, NO_SIZE);
    this.#turn.abandon();
  }

  /** Live objects that suited the last manifests will suit others of about their size. */
  #liveFor(manifests: Size): Size {
    const expected = expectedLive(manifests);
    const hasGrown = manifests.bytes > TOLERANCE * this.manifests.bytes;
    return hasGrown && expected.bytes > this.live.bytes ? expected : this.live;
  }

  #resize(manifests: Size, live: Size): void {
    if (this.#refusal) [manifests, live] = [NO_SIZE, NO_SIZE];
    [this.manifests, this.live, this.need] = [manifests, live, needOf(manifests, live)];
  }

  #hold(part: Held, bodies: readonly Body[]): void {
    const release = this.#holds[part];
    this.#holds[part] = bodies.length > 0 ? this.budget.bodies.hold(bodies) : undefined;
    release?.();
  }

  #letGo(): void {
    for (const part of ["arrived", "manifests", "live"] as const) this.#hold(part, []);
  }
}
