import { isRecord } from "../kube/object.ts";
import type { RepoErrorCode, RepoMethod } from "./messages.ts";

// A call is a series of NATS requests, each a line of JSON and then a slice of the body. The first goes
// to the queue group, the rest to the replica that answered it. Since a replica answers each within
// REPO_HOLD_MS, silence means that it is gone, and the caller starts again with another.

export const REPO_SUBJECT = "flotilla.repo.v1.calls";
export const REPO_QUEUE_GROUP = "repo-server";
/** Every replica that takes calls answers here, with its name. An older one does not. */
export const REPO_ROLL_CALL_SUBJECT = "flotilla.repo.v1.roll-call";
/** Replicas tell each other here what a ref lookup found, so that none goes on serving an older commit. */
export const REPO_REFS_SUBJECT = "flotilla.repo.v1.refs";
export const REPO_CHUNK_BYTES = 512 * 1024;
export const REPO_HOLD_MS = 2_000;

/** Throws unless `replica` is one token of a subject. The name comes from a repo-server, which is not trusted. */
export function repoReplicaSubject(replica: string): string {
  if (typeof replica !== "string" || !/^[\w-]{1,64}$/.test(replica))
    throw new Error("a repo-server gave a malformed name for itself");
  return `flotilla.repo.v1.replica.${replica}`;
}

export type RepoCallFrame =
  | { readonly op: "start"; readonly method: RepoMethod; readonly totalBytes: number }
  | { readonly op: "upload"; readonly call: number }
  /**
   * With `cancel`, the caller no longer wants the reply. It is a field of a poll, and no operation of its own,
   * so that a replica which does not know it answers as usual and logs no malformed message.
   */
  | { readonly op: "poll"; readonly call: number; readonly offset: number; readonly cancel?: true };

type Handle = { readonly replica: string; readonly call: number };

export type RepoAnswerFrame =
  /** More of the request is due, or the work is still running. */
  | (Handle & { readonly state: "pending" })
  | (Handle & { readonly state: "done"; readonly totalBytes: number })
  | { readonly state: "failed"; readonly code: RepoErrorCode; readonly message: string }
  /** The replica does not have the call, or is shutting down. */
  | { readonly state: "gone" };

export function encodeRepoFrame(header: RepoCallFrame | RepoAnswerFrame, body?: Uint8Array): Buffer {
  const line = Buffer.from(`${JSON.stringify(header)}\n`);
  return body ? Buffer.concat([line, body]) : line;
}

/** Undefined where `bytes` do not start with a line that holds a JSON object. */
export function decodeRepoFrame(
  bytes: Uint8Array,
): { readonly header: Record<string, unknown>; readonly body: Buffer } | undefined {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  const end = buffer.indexOf(0x0a);
  try {
    const header: unknown = JSON.parse(buffer.toString("utf8", 0, end));
    return isRecord(header) ? { header, body: buffer.subarray(end + 1) } : undefined;
  } catch {
    return undefined;
  }
}
