import {
  type BrakeLimits,
  type CompleteGeneration,
  type ConfirmedUnwanted,
  confirmDeletions,
  DELETIONS_APPROVED_ANNOTATION,
  digestOf,
  effectivePolicy,
  type FailedGeneration,
  type Hold,
  holdOf,
  isClosed,
  listSome,
  newHold,
  ownerName,
  reasonToHold,
  WantedDeletions,
} from "@flotilla/appset";
import { type Application, type ApplicationSet, qualifiedName } from "@flotilla/proto";
import { type Clock, Semaphore } from "@flotilla/runtime";
import type { Generations } from "./generations.ts";
import { openLedger } from "./ledger.ts";
import type { SetStore, SetWorld } from "./ports.ts";
import { clearAnnotation, forEachLimited, withLatest } from "./writes.ts";

export type DeletionRequest = {
  readonly set: ApplicationSet;
  readonly generation: CompleteGeneration;
  readonly unwanted: readonly Application[];
  readonly owned: ReadonlyMap<string, Application>;
  readonly hasHomelessRow: boolean;
  readonly world: Pick<SetWorld, "settings">;
  readonly limits: BrakeLimits;
  readonly generations: Generations;
  readonly store: SetStore;
  /** Whether a pause covers the Application, so that `store` does not delete it. */
  readonly isPaused: (app: Application) => boolean;
  readonly signal: AbortSignal;
};

export type DeletionOutcome =
  /** Nothing is left to delete, but for what is held. */
  | { readonly kind: "decided"; readonly hold: Hold | undefined }
  | { readonly kind: "undecided"; readonly againInMs: number }
  | FailedGeneration;

const uidOf = (app: Application): string => app.metadata.uid;
const namesOf = (apps: readonly Application[]): string[] => apps.map(({ metadata }) => metadata.name).sort();

/** The only way by which a living set loses an Application: settle, confirm, pass the brake, record, delete. */
export class Deletions {
  readonly #wanted = new WantedDeletions();
  /** Two sets must not both take the last room under the fleet's limit. */
  readonly #oneAtATime = new Semaphore(1);
  readonly #clock: Clock;
  readonly #settleMs: number;

  constructor(clock: Clock, settleMs: number) {
    this.#clock = clock;
    this.#settleMs = settleMs;
  }

  forget(setKey: string): void {
    this.#wanted.note(setKey, [], this.#clock.nowMs());
  }

  /** Call before the pass's writes, so that other sets count these deletions however long those take. */
  announce(request: DeletionRequest): void {
    const wanted = request.unwanted.map((app) => ({
      uid: uidOf(app),
      counts: request.limits.enabled && !isExempt(app, request),
    }));
    this.#wanted.note(qualifiedName(request.set), wanted, this.#clock.nowMs());
  }

  async settle(request: DeletionRequest): Promise<DeletionOutcome> {
    const { set, unwanted, limits, store } = request;
    const counted = unwanted.filter((app) => !isExempt(app, request));
    const digest = digestOf(counted);
    const hold = holdOf(set);
    // An approval is for a hold. One that arrives after its hold has ended approves nothing.
    const isApproved =
      counted.length > 0 &&
      hold?.digest === digest &&
      set.metadata.annotations?.[DELETIONS_APPROVED_ANNOTATION] === digest;
    // An approval of another list is removed, or it would approve that list if it came up again later.
    if (!isApproved) await clearAnnotation(store, set, DELETIONS_APPROVED_ANNOTATION);
    if (unwanted.length === 0) return { kind: "decided", hold: undefined };
    if (limits.enabled && !isApproved && hold?.digest === digest && counted.length === unwanted.length)
      return { kind: "decided", hold };

    const remainingMs = this.#wanted.remainingMs(qualifiedName(set), this.#settleMs, this.#clock.nowMs());
    if (remainingMs > 0 && !isApproved) return { kind: "undecided", againInMs: remainingMs };
    const fresh = await request.generations.generate(set, "uncached", request.signal);
    if (fresh.kind === "failed") return fresh;
    const confirmed = confirmDeletions(unwanted, fresh, request.owned);
    if (!confirmed || !isSameRequest(set, await store.readSet(set)) || !mayDelete(request))
      return { kind: "undecided", againInMs: 0 };
    if (unwanted.some(request.isPaused)) return { kind: "undecided", againInMs: 0 };
    return this.#carryOut(request, confirmed, counted, isApproved);
  }

  async #carryOut(
    request: DeletionRequest,
    confirmed: readonly ConfirmedUnwanted[],
    counted: readonly Application[],
    isApproved: boolean,
  ): Promise<DeletionOutcome> {
    const { set, store, signal } = request;
    const reason = isApproved
      ? undefined
      : await this.#oneAtATime.run(signal, () => this.#brake(request, counted));
    const held = new Set(reason === undefined ? [] : counted);
    const doomed = confirmed.filter((app) => !held.has(app));
    await forEachLimited(doomed, (app) => deleteIfStillOwned(app, request));
    // A pause has cut the deletions short. The hold and its approval stay for what is left.
    if (doomed.some(request.isPaused)) return { kind: "undecided", againInMs: 0 };
    if (doomed.length > 0)
      await store.recordEvent(set, "Normal", "Deleted", `Deleted ${listSome(namesOf(doomed))}`);
    if (isApproved) await clearAnnotation(store, set, DELETIONS_APPROVED_ANNOTATION);
    this.announce({ ...request, unwanted: [...held] });
    const hold =
      reason === undefined
        ? undefined
        : newHold(set.metadata.name, namesOf(counted), digestOf(counted), reason);
    return { kind: "decided", hold };
  }

  /** Gives a reason to hold, or else records the deletions as made. */
  async #brake(
    { set, owned, hasHomelessRow, limits, store }: DeletionRequest,
    counted: readonly Application[],
  ): Promise<string | undefined> {
    if (!limits.enabled || counted.length === 0) return undefined;
    const uids = counted.map(uidOf);
    const ledger = await openLedger(store, limits.windowMs, this.#clock.wallMs());
    const facts = {
      count: counted.length,
      setSize: [...owned.values()].filter(({ metadata }) => !metadata.deletionTimestamp).length,
      fleetCount: new Set([
        ...uids,
        ...ledger.uids,
        ...this.#wanted.recent(limits.windowMs, this.#clock.nowMs()),
      ]).size,
      hasHomelessRow,
      alreadyHeld: holdOf(set) !== undefined,
    };
    const reason = reasonToHold(facts, limits);
    if (reason === undefined) await ledger.record(uids);
    return reason;
  }
}

function isExempt({ metadata }: Application, { generations, generation }: DeletionRequest): boolean {
  return isClosed(generations.origins.get(metadata.name), generation);
}

/** The controller's policy may have been tightened since the plan was made. */
function mayDelete({ set, world }: DeletionRequest): boolean {
  return effectivePolicy(set.spec.syncPolicy?.applicationsSync, world.settings()).delete;
}

/** The watch may be behind: the set may have been mended, held or stripped of its approval since. */
function isSameRequest(seen: ApplicationSet, actual: ApplicationSet | undefined): boolean {
  const essence = (set: ApplicationSet): string => {
    const { uid, generation, deletionTimestamp, annotations } = set.metadata;
    return JSON.stringify([uid, generation, deletionTimestamp, annotations, holdOf(set)?.digest]);
  };
  return actual !== undefined && essence(seen) === essence(actual);
}

function deleteIfStillOwned(app: ConfirmedUnwanted, { set, store }: DeletionRequest): Promise<void> {
  return withLatest<Application>(
    app,
    () => store.readApp(set, app.metadata.name),
    async ({ metadata }) => {
      if (ownerName({ metadata }) === set.metadata.name) await store.deleteUnwanted({ ...app, metadata });
    },
  );
}
