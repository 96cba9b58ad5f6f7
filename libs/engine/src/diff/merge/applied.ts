import { groupBy } from "@flotilla/proto";
import { asRecord, type JsonObject, own } from "../json.ts";

/** Tells the items of one list apart. */
export type Identify = (item: unknown) => string;

/** What the previous apply set at one place in an object. Only that may be removed when Git drops it. */
export interface Applied {
  /** Another manager also claims this, or something inside it. */
  readonly shared: boolean;
  field(name: string): Applied | undefined;
  /** By identity, in order: a list may hold one key twice. */
  items(identify: Identify): ReadonlyMap<string, readonly Applied[]>;
}

/** Client-side apply: the record is the previous manifest. */
export class AppliedManifest implements Applied {
  readonly shared = false;
  readonly #value: unknown;

  constructor(value: unknown) {
    this.#value = value;
  }

  field(name: string): Applied | undefined {
    const value = own(asRecord(this.#value), name);
    return value === undefined ? undefined : new AppliedManifest(value);
  }

  items(identify: Identify): ReadonlyMap<string, readonly Applied[]> {
    const list: unknown[] = Array.isArray(this.#value) ? this.#value : [];
    return groupBy(list, identify, (item) => new AppliedManifest(item));
  }
}

/** The key fields (`k:`) or the value (`v:`) by which a `fieldsV1` entry names a list item. */
export function itemOfFieldKey(key: string): unknown {
  return key.startsWith("k:") || key.startsWith("v:") ? JSON.parse(key.slice(2)) : undefined;
}

/** Server-side apply: the record is a `fieldsV1` set, beside those of the other managers. */
export class AppliedFields implements Applied {
  readonly #ours: JsonObject;
  readonly #others: readonly JsonObject[];

  constructor(ours: JsonObject, others: readonly JsonObject[]) {
    this.#ours = ours;
    this.#others = others;
  }

  get shared(): boolean {
    return this.#others.length > 0;
  }

  field(name: string): Applied | undefined {
    return Object.hasOwn(this.#ours, `f:${name}`) ? this.#child(`f:${name}`) : undefined;
  }

  items(identify: Identify): ReadonlyMap<string, readonly Applied[]> {
    const keys = Object.keys(this.#ours).filter((key) => itemOfFieldKey(key) !== undefined);
    return groupBy(
      keys,
      (key) => identify(itemOfFieldKey(key)),
      (key) => this.#child(key),
    );
  }

  #child(key: string): Applied {
    const others = this.#others
      .map((fields) => asRecord(fields[key]))
      .filter((fields) => fields !== undefined);
    return new AppliedFields(asRecord(this.#ours[key]) ?? {}, others);
  }
}
