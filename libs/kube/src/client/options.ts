import type { KubeObject, ObjectMeta } from "@flotilla/proto";
import type { Clock } from "@flotilla/runtime";
import type { CallOptions, CallPolicy } from "./call.ts";

export interface ClientOptions extends CallPolicy {
  readonly userAgent: string;
  readonly clock?: Clock;
  /** The default deadline of a read. Default 30 s. */
  readonly timeoutMs?: number;
  /** The default deadline of a write. The server is told it too, and gives up then. Default 30 s. */
  readonly writeTimeoutMs?: number;
  /** A connection in use is pinged after this long without input. Default 5 s. */
  readonly pingIntervalMs?: number;
  /** A connection that leaves a ping unanswered for this long is cut. Default 10 s. */
  readonly pingTimeoutMs?: number;
  /** How long a credential plugin may run. Default 20 s. */
  readonly execTimeoutMs?: number;
}

export interface GetOptions extends CallOptions {
  readonly subresource?: string;
  /** Asks for `metadata` alone. Such an object's kind is `PartialObjectMetadata`. Some servers send it whole. */
  readonly metadataOnly?: boolean;
}

export interface Selection {
  /** Absent means all namespaces. */
  readonly namespace?: string;
  readonly labelSelector?: string;
  readonly fieldSelector?: string;
  /**
   * Asks for `metadata` alone. Such an object's kind is `PartialObjectMetadata`, and it may lack `managedFields`.
   * Where a server cannot convert or a proxy refuses, whole objects come.
   */
  readonly metadataOnly?: boolean;
}

export interface ListOptions extends CallOptions, Selection {
  /** The most objects in a page. Default 500. */
  readonly limit?: number;
}

export interface PageOptions extends ListOptions {
  readonly continueToken?: string;
  /** A larger page fails with `ResponseTooLarge`. Default 64 MiB. */
  readonly maxBytes?: number;
  /** Lets items have `createdSeconds` in place of `creationTimestamp`, which saves formatting each time as text. */
  readonly allowsCreatedSeconds?: boolean;
}

/**
 * The cheapest list of a namespace, for when only the answer or its resourceVersion is wanted. It selects a name that nothing has,
 * since the server's work for any other list grows with the kind's objects.
 */
export const EMPTY_LIST = {
  fieldSelector: "metadata.name=flotilla-probe",
  metadataOnly: true,
  limit: 1,
} as const;

export interface List<T> {
  readonly items: T[];
  readonly resourceVersion: string;
}

export interface Page<T> extends List<T> {
  /** Absent on the last page. */
  readonly continueToken: string | undefined;
  readonly bytes: number;
}

export interface WatchOptions<T = unknown> extends Selection {
  readonly signal?: AbortSignal;
  /** Of a list or an object. Without it, a server on an old etcd may refuse the watch. */
  readonly resourceVersion?: string;
  /** The server is asked to end the watch then. One that it does not end fails with `Timeout`. Default 60 s. */
  readonly durationMs?: number;
  /** The server has accepted the watch. */
  readonly onOpen?: () => void;
  /** Sees each event before it is parsed. An object that it returns is taken for a MODIFIED event instead. */
  readonly skim?: (line: Buffer) => T | undefined;
}

export type WatchEvent<T = KubeObject> =
  | { readonly type: "ADDED" | "MODIFIED" | "DELETED"; readonly object: T }
  | { readonly type: "BOOKMARK"; readonly object: HasMetadata };

export interface HasMetadata {
  readonly metadata: ObjectMeta;
}

export interface WriteOptions extends CallOptions {
  readonly dryRun?: boolean;
  readonly fieldManager?: string;
  /** Without it none is sent, and the server warns of unknown fields. */
  readonly fieldValidation?: "Strict" | "Warn" | "Ignore";
  readonly subresource?: string;
}

export interface PatchOptions extends WriteOptions {
  /** Default `merge`. A patch that holds `metadata.resourceVersion` fails with `Conflict` if that has moved. */
  readonly patchType?: "merge" | "json" | "strategic" | "apply";
  /** For `apply`: take over fields that others manage. */
  readonly force?: boolean;
}

export interface DeleteOptions extends CallOptions {
  /** Preconditions. A mismatch fails with `Conflict`. */
  readonly uid?: string;
  readonly resourceVersion?: string;
  readonly propagation?: "Foreground" | "Background" | "Orphan";
  readonly gracePeriodSeconds?: number;
  readonly dryRun?: boolean;
}

export type DeleteResult =
  /** It did not exist. */
  | { readonly outcome: "absent" }
  | { readonly outcome: "deleted" }
  /** It waits for finalizers or a grace period. */
  | { readonly outcome: "terminating"; readonly object: KubeObject };
