import { Kinds, type KubeClient } from "@flotilla/kube";
import {
  type EventsRequest,
  eventsRequestSchema,
  type ObjectEvents,
  objectEventsSchema,
} from "@flotilla/proto";
import type { Procedure } from "@flotilla/runtime";

const EVENTS_READ = 500;
const EVENTS_SHOWN = 20;
const MAX_MESSAGE_LENGTH = 1_000;
const TIMEOUT_MS = 5_000;

interface KubeEvent {
  readonly metadata: { readonly creationTimestamp?: string };
  readonly type?: string;
  readonly reason?: string;
  readonly message?: string;
  readonly count?: number;
  readonly lastTimestamp?: string | null;
  readonly eventTime?: string | null;
  readonly series?: { readonly count?: number; readonly lastObservedTime?: string };
}

/** Served by shards, on `eventsSubject`. The coordinator never talks to a destination cluster itself. */
export const eventsProcedure: Procedure<EventsRequest, ObjectEvents> = {
  request: { name: "events request", version: 1, schema: eventsRequestSchema },
  reply: { name: "events", version: 1, schema: objectEventsSchema },
};

/** Events are read when someone looks, and never cached. */
export async function readEvents(
  kube: KubeClient,
  { namespace, uid }: EventsRequest,
  signal: AbortSignal,
): Promise<ObjectEvents> {
  const { items } = await kube.listPage<KubeEvent>(Kinds.event, {
    // Kubernetes files the Events of a cluster-scoped object there.
    namespace: namespace || "default",
    fieldSelector: `involvedObject.uid=${uid}`,
    limit: EVENTS_READ,
    timeoutMs: TIMEOUT_MS,
    signal,
  });
  const events = items.map(({ type = "Normal", reason = "", message = "", series, ...event }) => ({
    type,
    reason,
    message: message.slice(0, MAX_MESSAGE_LENGTH),
    count: series?.count ?? event.count ?? 1,
    lastSeenAt:
      series?.lastObservedTime ?? event.lastTimestamp ?? event.eventTime ?? event.metadata.creationTimestamp,
  }));
  events.sort((a, b) => Date.parse(b.lastSeenAt ?? "") - Date.parse(a.lastSeenAt ?? ""));
  return { items: events.slice(0, EVENTS_SHOWN) };
}
