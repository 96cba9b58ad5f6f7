import * as z from "zod";
import { apiAppSummarySchema } from "./apps.ts";
import type { ApiError } from "./common.ts";
import type { ApiFleet } from "./fleet.ts";

/** `GET /api/v1/stream`. */
export const apiStreamQuerySchema = z.strictObject({
  topics: z.enum(["fleet", "apps", "fleet,apps", "apps,fleet"]).default("fleet,apps"),
});

export const apiAppsEventSchema = z.object({
  reset: z.boolean().describe("A snapshot starts: forget every app before applying this event."),
  complete: z.boolean().describe("False while more parts of a snapshot follow."),
  changed: z.array(apiAppSummarySchema).describe("Also sent when only an app's details changed."),
  removed: z.array(z.string()).describe("As `namespace/name`."),
});
export type ApiAppsEvent = z.infer<typeof apiAppsEventSchema>;

/**
 * A server-sent event: `event: <event>\ndata: <one line of JSON>\n\n`.
 *
 * `fleet` carries the whole view, once a second. `apps` starts with a snapshot in parts, and goes on with
 * coalesced changes; a reader that falls far behind gets a new snapshot. `ping` comes after 10 s of quiet,
 * so a longer silence means that the connection is dead. `error` is the last event, as when a token expires.
 */
export type ApiStreamEvent =
  | { readonly event: "fleet"; readonly data: ApiFleet }
  | { readonly event: "apps"; readonly data: ApiAppsEvent }
  | { readonly event: "ping"; readonly data: Record<string, never> }
  | { readonly event: "error"; readonly data: ApiError };
