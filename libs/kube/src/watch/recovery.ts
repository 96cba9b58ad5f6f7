import { isKubeError } from "../errors.ts";

/**
 * Why a list is needed. After `distrusted`, the server's history may have been replaced, so an
 * equal resourceVersion no longer proves equal content.
 */
export type ListCause = "first" | "outdated" | "distrusted";

export type WatchState =
  | { readonly kind: "listing"; readonly cause: ListCause }
  /** The watch ended early. Before it resumes, the server must show that it has not gone back in time. */
  | { readonly kind: "verifying"; readonly resourceVersion: string }
  | { readonly kind: "streaming"; readonly resourceVersion: string };

export interface Failure {
  readonly error: unknown;
  /** The server had accepted the watch. */
  readonly wasOpen: boolean;
  /** Attempts that failed right before this one. */
  readonly earlierFailures: number;
}

/** What to do after a failure in `state`. */
export function recover(state: WatchState, { error, wasOpen, earlierFailures }: Failure): WatchState {
  if (state.kind === "listing") return state;
  if (isKubeError(error, "Expired")) return { kind: "listing", cause: "outdated" };
  // Being turned away says nothing about the history, and a list would only add to the load.
  const wasTurnedAway = isKubeError(error, "TooManyRequests", "Unauthorized", "AuthFailed");
  if (wasTurnedAway || (wasOpen && earlierFailures === 0))
    return { kind: "verifying", resourceVersion: state.resourceVersion };
  // A server that was away may return from a backup, whose versions can already have overtaken ours.
  return { kind: "listing", cause: "distrusted" };
}

/** Whether `version` is known to come before `other`. Some aggregated APIs have versions with no order. */
export function isOlderVersion(version: string, other: string): boolean {
  if (!/^\d+$/.test(version) || !/^\d+$/.test(other)) return false;
  return version.length === other.length ? version < other : version.length < other.length;
}
