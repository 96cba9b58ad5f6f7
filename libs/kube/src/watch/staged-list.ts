import type { HasMetadata } from "../client/options.ts";
import { isOlderVersion } from "./recovery.ts";

export function identify({ metadata }: HasMetadata): [key: string, version: string] {
  const { namespace, name = "", resourceVersion = "" } = metadata;
  return [namespace ? `${namespace}/${name}` : name, resourceVersion];
}

/** A list that is still being read, merged with what is learned meanwhile. Nothing reads it before it is complete. */
export class StagedList<Raw extends HasMetadata, Item> {
  readonly items = new Map<string, Item>();
  /** Of every object seen, dropped and deleted ones included. */
  readonly versions = new Map<string, string>();
  /** The keys that have had an event since the list began. Their pages are out of date. */
  readonly #changed = new Set<string>();
  readonly #observed: Raw[] = [];

  constructor(
    private readonly toItem: (key: string, version: string, object: Raw) => Item | undefined,
    private readonly onWithdrawn: ((key: string) => void) | undefined,
  ) {}

  addPage(objects: readonly Raw[]): void {
    for (const object of objects) if (!this.#changed.has(identify(object)[0])) this.#take(object);
  }

  /** An event is newer than the list, whether or not its object's page has come. */
  addEvent(object: Raw, isDeleted: boolean): void {
    const [key, version] = identify(object);
    this.#changed.add(key);
    this.versions.set(key, version);
    if (!isDeleted) this.#take(object);
    else if (this.items.delete(key)) this.onWithdrawn?.(key);
  }

  /** The answer to a write or a read. Whether it is newer than the list shows only at the end. */
  observe(object: Raw): void {
    this.#observed.push(object);
  }

  finish(listVersion: string): void {
    for (const object of this.#observed) {
      const [key, version] = identify(object);
      const known = this.#changed.has(key) ? this.versions.get(key) : undefined;
      if (isOlderVersion(known ?? listVersion, version)) this.#take(object);
    }
  }

  #take(object: Raw): void {
    const [key, version] = identify(object);
    const item = this.toItem(key, version, object);
    this.versions.set(key, version);
    if (item === undefined) this.items.delete(key);
    else this.items.set(key, item);
  }
}
