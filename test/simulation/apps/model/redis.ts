import type { Stored } from "../../../../services/shard/src/core/status/view-plan.ts";
import type { DiffPiece, ViewsPort } from "../../../../services/shard/src/reconcile/ports.ts";
import type { Faults } from "./faults.ts";

/** Keeps only which write each of an app's two values came from. */
export class ModelRedis implements ViewsPort {
  writes = 0;
  readonly argoTargets = new Map<string, string>();
  readonly #stored = new Map<string, Stored>();

  constructor(private readonly faults: Faults) {}

  isAway(): boolean {
    return this.faults.isOut("redis");
  }

  async write(instance: string, tree?: string, managed?: readonly DiffPiece[]): Promise<Stored | undefined> {
    // Making the diffs reads the bodies, which may have been dropped.
    for (const piece of managed ?? []) await piece.make();
    if (this.isAway()) return undefined;
    const digest = String(tree || managed ? ++this.writes : 0);
    const written = { ...(tree && { tree: digest }), ...(managed && { managed: digest }) };
    this.#stored.set(instance, { ...this.#stored.get(instance), ...written });
    return written;
  }

  async readTargets(): Promise<ReadonlyMap<string, string>> {
    return this.argoTargets;
  }

  async renew(instance: string, { tree, managed }: Stored): Promise<boolean | undefined> {
    const stored = this.#stored.get(instance);
    return this.isAway() ? undefined : stored?.tree === tree && stored?.managed === managed;
  }
}
