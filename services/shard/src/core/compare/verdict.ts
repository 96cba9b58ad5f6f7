import type { Finding, ObjectAddress, ResourceDiff } from "@flotilla/engine";
import type { SyncStatus } from "@flotilla/proto";
import type { Desired, Placed } from "../sources/placed.ts";
import type { LiveSet, Present } from "./live.ts";

/** All that a diff of one manifest depends on. */
export interface DiffInputs {
  /** Of the live object. */
  readonly digest: string;
  /** From `diffBasis`. */
  readonly basis: string;
  readonly schemaChanges: number;
}

export function hasSameInputs(one: DiffInputs, other: DiffInputs): boolean {
  return (
    one.digest === other.digest && one.basis === other.basis && one.schemaChanges === other.schemaChanges
  );
}

export interface DiffQuestion {
  readonly desired: Desired;
  readonly placed: Placed;
  readonly present: Present;
  readonly inputs: DiffInputs;
}

export type DiffAnswer = { readonly inputs: DiffInputs } & (
  | { readonly kind: "diffed"; readonly diff: ResourceDiff }
  /** This object alone could not be judged. The rest of the app goes on. */
  | { readonly kind: "undecided"; readonly reason: string }
  | { readonly kind: "failed"; readonly reason: string; readonly isTransient: boolean }
);

/** What is kept of a diff between reconciles. */
export interface Verdict {
  readonly inputs: DiffInputs;
  readonly modified: boolean;
  /** When the last lookup before the diff ended. */
  readonly lookupMs: number;
}

export interface Compared {
  readonly key: string;
  readonly address: ObjectAddress;
  readonly placed: Placed | undefined;
  readonly present: Present | undefined;
  readonly isHook: boolean;
  /** Undefined for what is not compared: hooks, skipped manifests and copies. */
  readonly status: SyncStatus | undefined;
  /** The app's own, no longer in Git, and permitted by the project. */
  readonly prunable: boolean;
  /** Set if the diff was made in this reconcile, and not remembered from an earlier one. */
  readonly answer?: DiffAnswer;
}

export interface Comparison {
  /** Undefined where the manifests could not be had. */
  readonly desired: Desired | undefined;
  readonly live: LiveSet;
  /** From `diffBasis`. */
  readonly basis: string;
  /** Sorted by key. */
  readonly resources: readonly Compared[];
  /** From `aliasesIn`. */
  readonly aliases: ReadonlySet<string>;
  /** Any of these blocks all applying and pruning. */
  readonly errors: readonly string[];
  readonly warnings: readonly Finding[];
}
