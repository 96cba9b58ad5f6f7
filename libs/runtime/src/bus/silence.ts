import type { NatsConnection } from "nats";
import { every } from "../async/signals.ts";
import type { Clock } from "../time/clock.ts";

const TICK_MS = 500;
/** The first quiet tick sends a ping, which so has a second to be answered. */
const QUIET_TICKS = 3;

/**
 * Calls `onSilent` within two seconds of the server falling silent, until `signal` aborts. The client's own pings
 * cannot be this strict: they count only pongs, which wait behind a backlog of messages.
 */
export function watchForSilence(
  connection: Pick<NatsConnection, "stats" | "flush">,
  clock: Clock,
  signal: AbortSignal,
  onSilent: () => void,
): void {
  let pongs = 0;
  let heard = 0;
  let quietTicks = 0;
  // Ticks are counted, not time, so that a stall of this process is not held against the server.
  every(clock, TICK_MS, signal, () => {
    const count = connection.stats().inMsgs + pongs;
    quietTicks = count === heard ? quietTicks + 1 : 0;
    heard = count;
    if (quietTicks === QUIET_TICKS) onSilent();
    // A ping fails only when the connection is lost, which the client reports.
    else if (quietTicks === 1)
      connection.flush().then(
        () => pongs++,
        () => undefined,
      );
  });
}
