import type { ReflectorStatus } from "@flotilla/kube";
import { isInForce, PAUSES_CONFIG_MAP, type Pause, readPauses, UNWATCHED_PAUSE_ID } from "@flotilla/proto";
import type { Data } from "./settings/reader.ts";

/** A watch that reconnects within this has missed nothing for long enough to matter. */
const BLIND_AFTER_MS = 1_000;

const UNWATCHED: Pause = {
  id: UNWATCHED_PAUSE_ID,
  scope: "unreadable",
  reason: `ConfigMap ${PAUSES_CONFIG_MAP} cannot be watched, and might hold a pause`,
};

/** The pauses that count at `wallMs`. While their watch fails, nobody can tell that there is none. */
export function pausesInForce(
  data: Data | undefined,
  watch: Pick<ReflectorStatus, "staleForMs">,
  wallMs: number,
): Pause[] {
  const stored = readPauses({ data }).filter((pause) => isInForce(pause, wallMs));
  return watch.staleForMs > BLIND_AFTER_MS ? [...stored, UNWATCHED] : stored;
}
