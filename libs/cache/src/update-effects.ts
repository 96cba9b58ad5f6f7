import { isDeepStrictEqual } from "node:util";
import { ArgoAnnotation, type Cluster, type Settings } from "@flotilla/proto";

export interface Configuration {
  readonly cluster: Cluster;
  readonly settings: Settings;
}

export interface UpdateEffects {
  /** List everything again: someone asked for it, or which app an object belongs to may have changed. */
  readonly invalidate: boolean;
  /** Other kinds or namespaces are to be cached. */
  readonly realign: boolean;
  /** Health may be judged differently. */
  readonly redescribe: boolean;
  /** Requests that the cluster refused should be tried again, because they may now be allowed. */
  readonly retry: boolean;
}

export function effectsOf(before: Configuration, after: Configuration): UpdateEffects {
  const differs = (pick: (configuration: Configuration) => unknown): boolean =>
    !isDeepStrictEqual(pick(before), pick(after));
  const refreshOf = ({ cluster }: Configuration): string | undefined =>
    cluster.annotations[ArgoAnnotation.refresh];
  return {
    invalidate:
      (differs(refreshOf) && refreshOf(after) !== undefined) ||
      differs(({ settings }) => [
        settings.trackingMethod,
        settings.instanceLabelKey,
        settings.installationId,
      ]),
    realign: differs(({ cluster, settings }) => [
      cluster.namespaces,
      cluster.clusterResources,
      settings.resourceInclusions,
      settings.resourceExclusions,
    ]),
    redescribe: differs(({ settings }) => [settings.resourceOverrides, settings.standardConditions]),
    retry: differs(({ cluster, settings }) => [cluster.config, settings.respectRbac]),
  };
}
