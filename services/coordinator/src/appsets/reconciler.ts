import { setFieldProblems } from "@flotilla/appset";
import { type ApplicationSet, qualifiedName } from "@flotilla/proto";
import type { Outcome } from "@flotilla/runtime";
import { Deletions } from "./deletions.ts";
import { Generations } from "./generations.ts";
import type { SetStore } from "./ports.ts";
import { type ReconcilerOptions, SetReconcile } from "./set-reconcile.ts";
import { tearDown } from "./teardown.ts";

/** Reconciles the sets of one term of leadership. All that must outlive the term is on the hub. */
export class Reconciler {
  readonly #options: ReconcilerOptions;
  readonly #deletions: Deletions;
  readonly #sets = new Map<string, { readonly uid: string; readonly generations: Generations }>();

  constructor(options: ReconcilerOptions) {
    this.#options = options;
    this.#deletions = new Deletions(options.clock, options.settleMs);
  }

  /** The next pass of this set runs its generators again. */
  invalidate(key: string): void {
    this.#sets.get(key)?.generations.invalidate();
  }

  forget(key: string): void {
    this.#sets.delete(key);
    this.#deletions.forget(key);
  }

  /** Safe to repeat, and writes nothing where nothing has changed. */
  async reconcile(set: ApplicationSet, store: SetStore, signal: AbortSignal): Promise<Outcome> {
    const { world, clock } = this.#options;
    const key = qualifiedName(set);
    // An unknown field may concern the teardown. Such a set gets an ordinary pass, which fails and names the field.
    if (
      set.metadata.deletionTimestamp &&
      setFieldProblems(set.spec, world.settings().acceptedFields).length === 0
    ) {
      this.forget(key);
      await tearDown(store, set, [...world.owned(set).values()], world.settings());
      return { kind: "done" };
    }
    const known = this.#sets.get(key);
    const generations = known?.uid === set.metadata.uid ? known.generations : new Generations(world, clock);
    this.#sets.set(key, { uid: set.metadata.uid, generations });
    return new SetReconcile({
      ...this.#options,
      set,
      store,
      signal,
      generations,
      deletions: this.#deletions,
    }).run();
  }
}
