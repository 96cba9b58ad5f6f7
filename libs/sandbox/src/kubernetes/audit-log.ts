import { createReadStream } from "node:fs";
import { createInterface } from "node:readline";

/** Records every completed write, without bodies. */
export const WRITES_AUDIT_POLICY = {
  apiVersion: "audit.k8s.io/v1",
  kind: "Policy",
  omitStages: ["RequestReceived"],
  rules: [{ level: "Metadata", verbs: ["create", "update", "patch", "delete", "deletecollection"] }],
} as const;

export interface AuditEvent {
  readonly verb: string;
  readonly requestURI: string;
  readonly userAgent?: string;
  readonly user: { readonly username: string };
  readonly impersonatedUser?: { readonly username: string };
  readonly objectRef?: {
    readonly apiGroup?: string;
    readonly resource: string;
    readonly subresource?: string;
    readonly namespace?: string;
    readonly name?: string;
  };
  readonly responseStatus?: { readonly code: number };
  readonly requestReceivedTimestamp: string;
  /** When the answer was complete. */
  readonly stageTimestamp: string;
}

/** The events logged so far that `keep` accepts, oldest first. */
export async function readAuditLog(
  file: string,
  keep: (event: AuditEvent) => boolean,
): Promise<AuditEvent[]> {
  const events: AuditEvent[] = [];
  let previous: string | undefined;
  const take = (line: string): void => {
    const event = JSON.parse(line) as AuditEvent;
    if (keep(event)) events.push(event);
  };
  for await (const line of createInterface({ input: createReadStream(file), crlfDelay: Infinity })) {
    if (previous !== undefined) take(previous);
    previous = line;
  }
  try {
    if (previous !== undefined) take(previous);
  } catch (error) {
    // The server may be in the middle of writing the last line.
    if (!(error instanceof SyntaxError)) throw error;
  }
  return events;
}
