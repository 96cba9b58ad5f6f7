import type { ApiStreamEvent } from "@flotilla/proto";
import { sleep } from "@flotilla/runtime";
import { type Caller, demand, listable } from "../access/gate.ts";
import { toViewFleet } from "../access/permissions.ts";
import { type ApiSources, appNamespaces } from "../sources.ts";
import { AppFeed } from "./app-feed.ts";

const COALESCE_MS = 250;
const FLEET_INTERVAL_MS = 1000;
const RECHECK_INTERVAL_MS = 5000;
const PING_AFTER_MS = 10_000;

export interface Subscription {
  readonly fleet: boolean;
  readonly apps: boolean;
  /** Called again and again, so that a stream does not outlive its token or its rights. */
  identify(): Promise<Caller>;
}

/** Throws unless the caller may read the topics. Returns the namespaces whose apps it may see. */
export async function authorize(
  sources: ApiSources,
  subscription: Subscription,
): Promise<ReadonlySet<string>> {
  const caller = await subscription.identify();
  if (subscription.fleet) await demand(caller, toViewFleet(sources.namespace));
  return subscription.apps ? listable(caller, appNamespaces(sources)) : new Set();
}

/** One reader's events, made at the pace at which it takes them. It ends only by throwing. */
export async function* streamEvents(
  sources: ApiSources,
  subscription: Subscription,
  signal: AbortSignal,
): AsyncGenerator<ApiStreamEvent> {
  const { clock } = sources;
  const feed = new AppFeed(sources.apps);
  const unsubscribe = sources.apps.onChange((key) => feed.changed(key));
  let [recheckAtMs, fleetAtMs, sentAtMs] = [0, 0, clock.nowMs()];
  try {
    for (; ; await sleep(clock, COALESCE_MS, signal)) {
      const nowMs = clock.nowMs();
      if (nowMs >= recheckAtMs) {
        feed.show(await authorize(sources, subscription));
        recheckAtMs = nowMs + RECHECK_INTERVAL_MS;
      }
      if (subscription.fleet && nowMs >= fleetAtMs) {
        [sentAtMs, fleetAtMs] = [nowMs, nowMs + FLEET_INTERVAL_MS];
        yield { event: "fleet", data: sources.fleet.view() };
      }
      for (const data of subscription.apps ? feed.events() : []) {
        sentAtMs = nowMs;
        yield { event: "apps", data };
      }
      if (nowMs - sentAtMs >= PING_AFTER_MS) {
        sentAtMs = nowMs;
        yield { event: "ping", data: {} };
      }
    }
  } finally {
    unsubscribe();
  }
}
