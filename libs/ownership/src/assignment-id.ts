import { spanOfId } from "@flotilla/proto";

/**
 * The server URL of the cluster that an assignment belongs to. Plans, heartbeats and a shard's queue are keyed
 * by assignment id, and an assignment covers a whole cluster or one part of it.
 */
export function serverOfAssignment(id: string): string {
  return spanOfId(id).server;
}

/** The assignment that serves a cluster while that is not split. */
export function assignmentOfServer(server: string): string {
  return server;
}
