import {
  type Application,
  type ApplicationSet,
  BLOCKER_CONDITIONS,
  type Cluster,
  type ClusterView,
  type Pause,
  type ShardView,
} from "@flotilla/proto";

/** Where the fleet has put an app's cluster. `problem` is why that may be out of date. */
export interface Place {
  readonly cluster?: ClusterView;
  readonly owner?: ShardView;
  readonly problem?: string;
}

/**
 * What bears on an app and is not in its Application. A part that the caller cannot read is left out, and
 * the app's conditions then stand in for it.
 */
export interface Surroundings {
  readonly cluster?: Pick<Cluster, "name" | "labels" | "annotations">;
  /** All that are in force, whether or not they cover the app. */
  readonly pauses?: readonly Pause[];
  /** The ApplicationSet that controls the app. */
  readonly set?: ApplicationSet;
  readonly place?: Place;
}

/** The messages of the conditions by which the app shows a kind of blocker. */
export function shownMessages({ status }: Application, code: keyof typeof BLOCKER_CONDITIONS): string[] {
  return (status?.conditions ?? []).flatMap(({ type, message }) =>
    type === BLOCKER_CONDITIONS[code] ? [message] : [],
  );
}
