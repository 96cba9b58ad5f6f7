import { groupBy, isRecord } from "@flotilla/proto";
import { asRecord, isEmptyCollection, type JsonObject, own, sameJson, withChanges } from "../json.ts";
import { canonicalScalar, sameScalar } from "../schema/scalars.ts";
import {
  ALLOCATED,
  type DefaultRule,
  type FieldSchema,
  fieldOf,
  type ListNode,
  type ObjectNode,
  type SchemaNode,
} from "../schema/types.ts";
import type { Applied } from "./applied.ts";
import { clashes, identifyBy, interleave, isRekeyed, type Placed } from "./list-items.ts";

export type MergeInput = {
  readonly schema: SchemaNode;
  readonly desired: JsonObject;
  readonly live: JsonObject;
  readonly applied: Applied | undefined;
  readonly serverSide: boolean;
  /** Takes every extra (see `Merged`) for a default. */
  readonly keepExtras?: boolean;
};

export type Merged = {
  /** The object after the apply. Each unchanged part, the root included, is the live one itself. */
  readonly object: JsonObject;
  /** A server-side apply alone would not get there, as when something that Git never set has to go. */
  readonly displaces: boolean;
  /** An extra goes: a field inside a value that is replaced whole, which Git never set and is no known default. */
  readonly dropsExtras: boolean;
};

/** The one merge behind both diff and apply, so that an apply always removes the drift that a diff reports. */
export function mergeDesired({
  schema,
  desired,
  live,
  applied,
  serverSide,
  keepExtras = false,
}: MergeInput): Merged {
  const merge = new Merge(serverSide, keepExtras);
  const object = merge.value(schema, desired, { live, applied, whole: false }) as JsonObject;
  return { object, displaces: merge.displaces, dropsExtras: merge.dropsExtras };
}

/** One place in the live object. */
type Place = {
  readonly live: unknown;
  readonly applied: Applied | undefined;
  /** Inside a value that is replaced whole, where only defaults may stand beside what Git sets. */
  readonly whole: boolean;
};

const NO_SCHEMA: FieldSchema = {};

function isZero(field: FieldSchema, value: unknown): boolean {
  return field.dropsZero === true && (value === "" || value === 0 || value === false);
}

/** A create stores a null map entry as a zero, and an update removes it. Both are what Git says. */
function isStoredNull(map: ObjectNode | undefined, live: unknown): boolean {
  const values = map?.values;
  return (
    values !== undefined &&
    live === (values.node?.kind === "scalar" && values.node.format === "quantity" ? "0" : "")
  );
}

function emptyLike(value: unknown): unknown {
  return Array.isArray(value) ? [] : {};
}

class Merge {
  displaces = false;
  dropsExtras = false;
  readonly #serverSide: boolean;
  readonly #keepExtras: boolean;

  constructor(serverSide: boolean, keepExtras: boolean) {
    this.#keepExtras = keepExtras;
    this.#serverSide = serverSide;
  }

  value(node: SchemaNode | undefined, desired: unknown, place: Place): unknown {
    const { live } = place;
    if (typeof desired !== "object" || desired === null) {
      return sameScalar(node, desired, live) ? live : canonicalScalar(node, desired);
    }
    if (Array.isArray(desired) && node?.kind === "list") return this.#list(node, desired, place);
    if (isRecord(desired) && node?.kind === "object") return this.#object(node, desired, place);
    if (isRecord(desired) && !place.whole) return this.#object(undefined, desired, place);
    return sameJson(desired, live) ? live : desired;
  }

  #object(node: ObjectNode | undefined, desired: JsonObject, place: Place, retainKeys = false): JsonObject {
    const live = asRecord(place.live);
    const whole = place.whole || (this.#serverSide && node?.atomic === true);
    const changes = new Map<string, unknown>();
    for (const name of Object.keys(desired)) {
      const at = { live: own(live, name), applied: place.applied?.field(name), whole };
      const field = fieldOf(node, name);
      // The server was sent this unknown field before and dropped it. Sending it again would change nothing.
      if (!field && node?.closed && at.live === undefined && at.applied) continue;
      if (desired[name] === null && isStoredNull(node, at.live)) continue;
      const next = this.#set(field ?? NO_SCHEMA, desired[name], desired, at);
      if (next !== at.live) changes.set(name, next);
    }
    for (const name of Object.keys(live ?? {})) {
      if (Object.hasOwn(desired, name)) continue;
      const at = { live: own(live, name), applied: place.applied?.field(name), whole };
      const next = this.#release(fieldOf(node, name) ?? NO_SCHEMA, desired, at);
      if (next !== at.live) changes.set(name, next);
    }
    if (node && live) this.#evictRivals(node, desired, live, changes, retainKeys);
    // A server-side apply that takes away an object's last field removes the object too, though Git keeps it.
    this.displaces ||= changes.size > 0 && node?.closed === true && isEmptyCollection(desired);
    return live && changes.size === 0 ? live : withChanges(live, changes);
  }

  /** A field that Git names. */
  #set(field: FieldSchema, desired: unknown, siblings: JsonObject, at: Place): unknown {
    const { live } = at;
    const cleared = desired === null || desired === undefined;
    // `annotations:` with nothing below it adds no entries. It does not ask for others' entries to go.
    if (cleared && this.#holdsOthersEntries(field, at)) return this.#withoutOurEntries(field, at);
    if (cleared || isZero(field, desired)) {
      const next = this.#unset(field, siblings, at);
      this.displaces ||= cleared && next !== live && !at.whole;
      return next;
    }
    const wanted = this.#withDefaultEntries(field, desired, siblings, at);
    const next = this.value(field.node, wanted, at);
    const dropsEmpty =
      field.dropsZero ||
      (live === undefined && field.node?.kind === "object" && field.node.closed && isRecord(field.fallback));
    return next !== live && dropsEmpty && isEmptyCollection(next) ? this.#unset(field, siblings, at) : next;
  }

  /** The server defaults a LimitRange's maps entry by entry. */
  #withDefaultEntries(field: FieldSchema, desired: unknown, siblings: JsonObject, at: Place): unknown {
    const isMap = field.node?.kind === "object" && field.node.values !== undefined;
    if (!at.whole || !isMap || typeof field.fallback !== "function" || !isRecord(desired)) return desired;
    const given = Object.entries(desired).filter(
      ([key, value]) => value !== null || own(asRecord(at.live), key) === "0",
    );
    return withChanges(asRecord((field.fallback as DefaultRule)(siblings)), given);
  }

  /** A live field that Git does not name. */
  #release(field: FieldSchema, siblings: JsonObject, at: Place): unknown {
    if (at.whole) {
      if (this.#keepExtras && !at.applied) return at.live;
      const next = this.#unset(field, siblings, at);
      this.dropsExtras ||= next !== at.live && !at.applied;
      return next;
    }
    if (!at.applied) return at.live;
    if (!at.applied.shared && !field.communal) return this.#unset(field, siblings, at);
    const divisible = isRecord(at.live)
      ? !(field.node?.kind === "object" && field.node.atomic)
      : this.#holdsOthersEntries(field, at);
    return divisible ? this.#withoutOurEntries(field, at) : at.live;
  }

  #holdsOthersEntries({ node }: FieldSchema, { live, whole }: Place): boolean {
    if (whole || typeof live !== "object" || live === null) return false;
    if (node?.kind === "list") return this.#keysOf(node) !== undefined;
    return node?.kind === "object" && node.values !== undefined;
  }

  #withoutOurEntries(field: FieldSchema, at: Place): unknown {
    const next = this.value(field.node, emptyLike(at.live), at);
    return next !== at.live && isEmptyCollection(next) ? undefined : next;
  }

  /** What stands in a field once it is unset: the live value if the server would only put it back. */
  #unset(field: FieldSchema, siblings: JsonObject, { live, whole }: Place): unknown {
    if (live === undefined || live === null) return live;
    if (field.fallback === ALLOCATED) return whole || live === "" ? undefined : live;
    const fallback =
      typeof field.fallback === "function" ? (field.fallback as DefaultRule)(siblings) : field.fallback;
    if (fallback === undefined) return field.dropsZero && isEmptyCollection(live) ? live : undefined;
    // What Git has dropped or cleared is no extra, and a dry run might not see it go.
    const strict = this.#keepExtras ? new Merge(this.#serverSide, false) : this;
    return strict.value(field.node, fallback, { live, applied: undefined, whole: true }) === live
      ? live
      : undefined;
  }

  /** Removes live fields that cannot stand beside Git's, as `valueFrom` cannot beside `value`. */
  #evictRivals(
    node: ObjectNode,
    desired: JsonObject,
    live: JsonObject,
    changes: Map<string, unknown>,
    retainKeys: boolean,
  ): void {
    const evict = (names: readonly string[]): void => {
      for (const name of names) {
        if (own(desired, name) != null || changes.has(name)) continue;
        const at = { live: own(live, name), applied: undefined, whole: true };
        if (this.#unset(fieldOf(node, name) ?? NO_SCHEMA, desired, at) === at.live) continue;
        changes.set(name, undefined);
        this.displaces = true;
      }
    };
    if (node.exclusive?.some((name) => own(desired, name) != null)) evict(node.exclusive);
    if (node.linked?.some((name) => changes.has(name))) evict(node.linked);
    if (retainKeys && changes.size > 0) evict(Object.keys(live));
  }

  #keysOf(node: ListNode): readonly string[] | undefined {
    return this.#serverSide ? node.serverKeys : node.clientKeys;
  }

  #list(node: ListNode, desired: readonly unknown[], place: Place): unknown {
    const live: readonly unknown[] = Array.isArray(place.live) ? place.live : [];
    const keys = place.whole ? undefined : this.#keysOf(node);
    const merged = keys
      ? this.#keyedItems(node, keys, desired, live, place.applied)
      : this.#replacedItems(node, desired, live, place.applied);
    const same = merged.length === live.length && merged.every((item, index) => item === live[index]);
    return same && live === place.live ? live : merged;
  }

  #replacedItems(
    node: ListNode,
    desired: readonly unknown[],
    live: readonly unknown[],
    applied: Applied | undefined,
  ): unknown[] {
    const before = node.items ? applied?.items(() => "").get("") : undefined;
    return desired.map((item, index) =>
      this.value(node.items, item, { live: live[index], applied: before?.[index], whole: true }),
    );
  }

  #keyedItems(
    node: ListNode,
    keys: readonly string[],
    desired: readonly unknown[],
    live: readonly unknown[],
    applied: Applied | undefined,
  ): unknown[] {
    const identify = identifyBy(keys, node.items);
    const before = applied?.items(identify);
    const unclaimed = groupBy(live.keys(), (index) => identify(live[index]));
    const counts = new Map<string, number>();
    const ours = desired.map((item): Placed & { readonly vanished: boolean } => {
      const id = identify(item);
      const occurrence = counts.get(id) ?? 0;
      counts.set(id, occurrence + 1);
      const liveIndex = unclaimed.get(id)?.shift();
      const at = { live: live[liveIndex ?? -1], applied: before?.get(id)?.[occurrence], whole: false };
      const value =
        isRecord(item) && node.items?.kind === "object"
          ? this.#object(node.items, item, at, node.retainKeys)
          : this.value(node.items, item, at);
      return { value, liveIndex, vanished: liveIndex === undefined && at.applied !== undefined };
    });
    const foreign: Placed[] = [];
    for (const liveIndex of [...unclaimed.values()].flat().sort((left, right) => left - right)) {
      const value = live[liveIndex];
      const id = identify(value);
      if (before?.get(id)?.[0]?.shared === false) continue;
      const displaced =
        counts.has(id) ||
        desired.some((item) => clashes(node.items, item, value)) ||
        (ours[liveIndex]?.vanished && isRekeyed(node.items, keys, desired[liveIndex], value));
      if (displaced) this.displaces = true;
      else foreign.push({ value, liveIndex });
    }
    return interleave(ours, foreign);
  }
}
