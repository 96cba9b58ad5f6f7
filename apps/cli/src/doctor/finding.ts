/**
 * - `blocker`: something stops working, or the services refuse to write.
 * - `warning`: it goes on working, with less than before.
 * - `note`: Flotilla does this differently on purpose.
 */
export const LEVELS = ["blocker", "warning", "note"] as const;
export type Level = (typeof LEVELS)[number];

export interface Finding {
  readonly level: Level;
  /** Stable, for scripts. */
  readonly code: string;
  readonly message: string;
  readonly advice: string;
  /** What it concerns. A finding with none is not reported. */
  readonly subjects: readonly string[];
}
