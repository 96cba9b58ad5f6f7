import { createHash } from "node:crypto";
import type { Sharing } from "@flotilla/render";
import { abortable } from "@flotilla/runtime";
import { LRUCache } from "lru-cache";

/** What the renders of one set of inputs have shown. A refusal stands until it expires. */
type Evidence =
  { readonly kind: "rendered-once" | "repeatable"; readonly digest: string } | { readonly kind: "refused" };

type Store = { get(key: string): Buffer | undefined; set(key: string, render: Buffer): void };

/** A password is never the same twice, however the chart hides the call that makes it. */
const TRIALS = 2;
const MAX_EVIDENCE = 4_096;

/**
 * Lets apps with equal inputs share a render, once two renders have given the same bytes and the inputs
 * name no use of chance or time. It remembers nothing beyond this process.
 */
export class SharedRenders {
  readonly #evidence: LRUCache<string, Evidence>;
  /** The renders under way that will decide whether a key is shared. */
  readonly #trials = new Map<string, Set<Promise<Buffer>>>();

  constructor(
    private readonly store: Store,
    ttlMs: number,
  ) {
    this.#evidence = new LRUCache({ max: MAX_EVIDENCE, ttl: ttlMs });
  }

  /** Another app's result where that is safe, else that of `render`. A failed render fails only its own app. */
  async obtain(sharing: Sharing, render: () => Promise<Buffer>, signal: AbortSignal): Promise<Buffer> {
    const { key } = sharing;
    const known = this.#evidence.get(key)?.kind;
    if (known === undefined || known === "rendered-once") {
      const trials = this.#trials.get(key) ?? new Set();
      if (trials.size + (known ? 1 : 0) < TRIALS) return this.#try(sharing, render, trials);
      await abortable(Promise.allSettled(trials), signal);
    }
    const shared = this.#evidence.get(key)?.kind === "repeatable" ? this.store.get(key) : undefined;
    return shared ?? this.renderAnew(sharing, render);
  }

  /** Always calls `render`. A result that differs from an earlier one ends the sharing. */
  async renderAnew({ key, looksRepeatable }: Sharing, render: () => Promise<Buffer>): Promise<Buffer> {
    const result = await render();
    const digest = createHash("sha256").update(result).digest("base64");
    const earlier = this.#evidence.get(key);
    if (!earlier) this.#evidence.set(key, { kind: "rendered-once", digest });
    if (!earlier || earlier.kind === "refused") return result;
    const isRepeatable =
      earlier.digest === digest && (earlier.kind === "repeatable" || (await looksRepeatable()));
    // Another render may have differed while the inputs were read.
    if (!isRepeatable || this.#evidence.get(key)?.kind === "refused")
      this.#evidence.set(key, { kind: "refused" });
    else {
      this.#evidence.set(key, { kind: "repeatable", digest });
      this.store.set(key, result);
    }
    return result;
  }

  #try(sharing: Sharing, render: () => Promise<Buffer>, trials: Set<Promise<Buffer>>): Promise<Buffer> {
    const trial = this.renderAnew(sharing, render).finally(() => {
      trials.delete(trial);
      if (trials.size === 0) this.#trials.delete(sharing.key);
    });
    this.#trials.set(sharing.key, trials.add(trial));
    return trial;
  }
}
