import { randomUUID } from "node:crypto";

/**
 * The subjects on which a client gets replies. The chart's nats-permissions.conf depends on their shapes:
 * a repo-server may subscribe to none of them, and may answer only subjects of three tokens.
 */
export type Inboxes = {
  /** The prefix for JetStream's replies. They have five tokens, so no service can imitate the store. */
  readonly store: string;
  /** A subject for one reply. It is random, so only a service that received the request can answer it. */
  next(): string;
};

/** The role is the first word of the client's name, such as `flotilla-shard` in `flotilla-shard/one`. */
export function inboxesOf(clientName: string): Inboxes {
  const prefix = `_INBOX.${/[\w-]+/.exec(clientName)?.[0] ?? "flotilla"}`;
  return { store: `${prefix}.store`, next: () => `${prefix}.${randomUUID()}` };
}
