import { existsSync, mkdirSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";

/** A folder of the store, which stays while the request that holds this runs. */
export interface Lease {
  readonly directory: string;
  /** Reports what the folder now takes up. */
  resize(bytes: number): void;
  /** The next user of the key gets a new folder. */
  discard(): void;
}

/** What one request holds. */
export class Leases {
  readonly #releases: (() => void)[] = [];

  add(release: () => void): void {
    this.#releases.push(release);
  }

  release(): void {
    for (const release of this.#releases.splice(0)) release();
  }
}

type Entry = {
  readonly key: string;
  readonly directory: string;
  readonly goesFirst: boolean;
  bytes: number;
  users: number;
  value?: unknown;
};

const MAX_ENTRIES = 5_000;

/** Folders by key, within a budget. The least recently used go first, and one in use never does. */
export class DiskStore {
  /** In order of last use. */
  readonly #entries = new Map<string, Entry>();
  #bytes = 0;
  #created = 0;

  constructor(
    private readonly root: string,
    private readonly maxBytes: number,
  ) {}

  get bytes(): number {
    return this.#bytes;
  }

  /** The value in the key's folder, made by `create` if there is none. With `goesFirst` it is evicted before the others. */
  use<Value>(key: string, leases: Leases, create: (lease: Lease) => Value, goesFirst = false): Value {
    const known = this.#entries.get(key);
    // Something else may clear the temporary folder.
    if (known && !existsSync(known.directory)) this.#discard(known);
    const entry = this.#entries.get(key) ?? this.#create(key, create, goesFirst);
    this.#entries.delete(key);
    this.#entries.set(key, entry);
    entry.users++;
    leases.add(() => {
      if (--entry.users === 0 && this.#entries.get(key) !== entry) this.#remove(entry);
      this.#evict();
    });
    return entry.value as Value;
  }

  #create(key: string, create: (lease: Lease) => unknown, goesFirst: boolean): Entry {
    const directory = join(this.root, `store-${this.#created++}`);
    mkdirSync(directory, { recursive: true });
    const entry: Entry = { key, directory, goesFirst, bytes: 0, users: 0 };
    entry.value = create({
      directory,
      resize: (bytes) => {
        this.#bytes += bytes - entry.bytes;
        entry.bytes = bytes;
        this.#evict();
      },
      discard: () => this.#discard(entry),
    });
    return entry;
  }

  #evict(): void {
    for (const isFirstPass of [true, false]) {
      for (const entry of this.#entries.values()) {
        if (this.#bytes <= this.maxBytes && this.#entries.size <= MAX_ENTRIES) return;
        if (entry.users === 0 && (entry.goesFirst || !isFirstPass)) this.#discard(entry);
      }
    }
  }

  #discard(entry: Entry): void {
    if (this.#entries.get(entry.key) !== entry) return;
    this.#entries.delete(entry.key);
    if (entry.users === 0) this.#remove(entry);
  }

  #remove(entry: Entry): void {
    this.#bytes -= entry.bytes;
    entry.bytes = 0;
    // A directory that cannot be removed now is removed with the whole folder at exit.
    rm(entry.directory, { recursive: true, force: true }).catch(() => undefined);
  }
}
