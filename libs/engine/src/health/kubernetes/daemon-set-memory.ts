import { kubeTime } from "@flotilla/proto";
import { countOf, recordOf, recordsOf, textOf } from "../check.ts";
import type { DaemonSetMemory } from "./daemon-set.ts";

/** On the Application, so that a handoff to another shard changes no answer. */
export const DAEMON_SET_ANNOTATION = "flotilla/daemonsets";

const VERSION = 1;

/** By UID. A damaged or newer record reads as empty, which at worst shows a DaemonSet as Progressing. */
export function parseDaemonSetMemory(annotation: string | undefined): Map<string, DaemonSetMemory> {
  const record = recordOf(parseOrNothing(annotation));
  const entries = record.version === VERSION ? recordsOf(record.sets) : [];
  return new Map(
    entries.map((entry) => {
      const sinceMs = Date.parse(textOf(entry.shortSince));
      const shortfall = { sinceMs, available: countOf(entry.available), updated: countOf(entry.updated) };
      const memory = {
        uid: textOf(entry.uid),
        generation: countOf(entry.generation),
        finished: entry.finished === true,
      };
      return [memory.uid, Number.isNaN(sinceMs) ? memory : { ...memory, shortfall }];
    }),
  );
}

function parseOrNothing(text: string | undefined): unknown {
  try {
    return text && JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The same memories always give the same text, so it can be compared to skip a write. Undefined for none. */
export function formatDaemonSetMemory(memories: Iterable<DaemonSetMemory>): string | undefined {
  const sets = [...memories]
    .sort((left, right) => (left.uid < right.uid ? -1 : 1))
    .map(({ uid, generation, finished, shortfall }) => ({
      uid,
      generation,
      finished,
      shortSince: shortfall && kubeTime(shortfall.sinceMs),
      available: shortfall?.available,
      updated: shortfall?.updated,
    }));
  return sets.length === 0 ? undefined : JSON.stringify({ version: VERSION, sets });
}
