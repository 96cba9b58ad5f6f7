import type { ApiAppsEvent } from "@flotilla/proto";
import { type AppRows, namespaceOf } from "../sources.ts";

const APPS_PER_EVENT = 500;
const MAX_PENDING_KEYS = 20_000;

/**
 * What one reader has yet to hear about apps. It keeps keys, not events, and reads each app when it is
 * sent. So a slow reader costs bounded memory, and misses only states that have already been replaced.
 */
export class AppFeed {
  readonly #rows: AppRows;
  readonly #pending = new Set<string>();
  #namespaces: ReadonlySet<string> = new Set();
  #snapshotDue = true;

  constructor(rows: AppRows) {
    this.#rows = rows;
  }

  /** Sets the namespaces that the reader may see. Another set starts a new snapshot. */
  show(namespaces: ReadonlySet<string>): void {
    const before = this.#namespaces;
    if (namespaces.size !== before.size || [...namespaces].some((one) => !before.has(one))) this.#restart();
    this.#namespaces = namespaces;
  }

  changed(key: string): void {
    if (this.#snapshotDue || !this.#namespaces.has(namespaceOf(key))) return;
    this.#pending.add(key);
    if (this.#pending.size > MAX_PENDING_KEYS) this.#restart();
  }

  /** Everything that is due, in parts. Each is built only when the reader asks for it. */
  *events(): Generator<ApiAppsEvent> {
    const snapshot = this.#snapshotDue;
    if (snapshot && this.#rows.problem()) return;
    const keys = snapshot
      ? [...this.#rows.keys()].filter((key) => this.#namespaces.has(namespaceOf(key)))
      : [...this.#pending];
    this.#pending.clear();
    this.#snapshotDue = false;
    for (let start = 0; start < keys.length || (snapshot && start === 0); start += APPS_PER_EVENT) {
      const part = keys
        .slice(start, start + APPS_PER_EVENT)
        .map((key) => ({ key, row: this.#rows.get(key) }));
      yield {
        reset: snapshot && start === 0,
        complete: !snapshot || start + APPS_PER_EVENT >= keys.length,
        changed: part.flatMap(({ row }) => row?.summary ?? []),
        removed: part.flatMap(({ key, row }) => (row ? [] : key)),
      };
    }
  }

  #restart(): void {
    this.#snapshotDue = true;
    this.#pending.clear();
  }
}
