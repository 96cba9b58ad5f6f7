import type { AppIndex, Hub, ScopedWatch } from "@flotilla/hub";
import type { ApplicationSet } from "@flotilla/proto";
import type { Bus, RedisClient, ServiceContext } from "@flotilla/runtime";

/** What the coordinator's features share. They start before any of it is connected or loaded. */
export type CoordinatorContext = ServiceContext & {
  readonly bus: Bus;

  readonly redis: RedisClient;
  /** `hub.client` is the hub's API client. */
  readonly hub: Hub;
  readonly apps: AppIndex;
  /** Absent where ApplicationSets are switched off. */
  readonly sets?: ScopedWatch<ApplicationSet, ApplicationSet>;
};
