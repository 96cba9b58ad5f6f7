const CODES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 } as const;
export type Colour = keyof typeof CODES;

const STATE_COLOURS = new Map(
  Object.entries<Colour>({
    Synced: "green",
    Healthy: "green",
    Succeeded: "green",
    Pruned: "green",
    active: "green",
    owned: "green",
    fresh: "green",
    Complete: "green",
    Done: "green",
    Soaking: "cyan",
    RollingBack: "cyan",
    Progressing: "cyan",
    Running: "cyan",
    Pending: "cyan",
    loading: "cyan",
    moving: "cyan",
    Gated: "yellow",
    Paused: "yellow",
    OutOfSync: "yellow",
    Missing: "yellow",
    Unknown: "yellow",
    Terminating: "yellow",
    PruneSkipped: "yellow",
    draining: "yellow",
    stale: "yellow",
    Halted: "red",
    Aborted: "red",
    Degraded: "red",
    Failed: "red",
    SyncFailed: "red",
    Error: "red",
    failed: "red",
    stuck: "red",
    lost: "red",
    quarantined: "red",
  }),
);

export function isTerminal(stream: NodeJS.WriteStream): boolean {
  return stream.isTTY === true && process.env.TERM !== "dumb";
}

export function paint(colour: Colour | undefined, text: string): string {
  if (colour === undefined || !isTerminal(process.stdout) || process.env.NO_COLOR) return text;
  return `\x1b[${CODES[colour]}m${text}\x1b[0m`;
}

/** Colours a sync, health, operation, shard or cache state by what it means. */
export function paintState(state: string): string {
  return paint(STATE_COLOURS.get(state), state);
}
