import * as z from "zod";
import type { SetStore } from "./ports.ts";

/** The ConfigMap that carries the fleet's count of deletions from one leader to the next. */
export const LEDGER_NAME = "flotilla-appset-deletions";

/** Far above any sensible limit, and far below the size of a ConfigMap. */
const MAX_ENTRIES = 5000;

export type Ledger = {
  /** The UIDs of Applications deleted without approval within the window. */
  readonly uids: readonly string[];
  /** Call before deleting. Entries are kept by UID, so a retry is not counted twice. */
  record(uids: readonly string[]): Promise<void>;
};

function parse(text: string): Record<string, number> {
  const schema = z.object({ version: z.literal(1), deletedAtMs: z.record(z.string(), z.number()) });
  try {
    return schema.parse(JSON.parse(text)).deletedAtMs;
  } catch {
    throw new Error(
      `ConfigMap ${LEDGER_NAME} is unreadable; delete it to restart the count of recent deletions`,
    );
  }
}

export async function openLedger(store: SetStore, windowMs: number, wallMs: number): Promise<Ledger> {
  const stored = await store.readLedger();
  const recent = Object.entries(stored ? parse(stored.text) : {}).filter(
    ([, atMs]) => wallMs - atMs < windowMs,
  );
  return {
    uids: recent.map(([uid]) => uid),
    record(uids) {
      const deletedAtMs = Object.fromEntries(
        [...recent, ...uids.map((uid) => [uid, wallMs])].slice(-MAX_ENTRIES),
      );
      return store.writeLedger({
        text: JSON.stringify({ version: 1, deletedAtMs }),
        resourceVersion: stored?.resourceVersion,
      });
    },
  };
}
