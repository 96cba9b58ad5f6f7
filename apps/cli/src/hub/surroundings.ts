import type { Surroundings } from "@flotilla/control";
import { ClusterSet, parseClusterSecret, type RawSecret } from "@flotilla/hub";
import { isKubeError, Kinds } from "@flotilla/kube";
import {
  type Application,
  type ApplicationSet,
  isInForce,
  ownerSetName,
  PAUSES_CONFIG_MAP,
  type Pause,
  type PausesConfigMap,
  readPauses,
  SECRET_TYPE_LABEL,
} from "@flotilla/proto";
import { describeError } from "@flotilla/runtime";
import { note } from "../output/print.ts";
import { oneLine } from "../output/text.ts";
import type { Hub } from "./connect.ts";

const TIMEOUT_MS = 5_000;

/** What the hub holds around some apps, as far as this user may read it. */
export interface HubSurroundings {
  readonly clusters?: ClusterSet;
  readonly pauses?: readonly Pause[];
  of(app: Application): Surroundings;
}

function setKey(app: Application): string | undefined {
  const name = ownerSetName(app);
  return name && `${app.metadata.namespace}/${name}`;
}

/** The apps' own conditions stand in for what cannot be read. Many users may not read Secrets, so that is no news. */
function orUnknown<Value>(
  what: string,
  read: Promise<Value>,
  signal?: AbortSignal,
): Promise<Value | undefined> {
  return read.catch((error: unknown) => {
    signal?.throwIfAborted();
    if (!isKubeError(error, "Forbidden")) note(oneLine(`Going on without ${what}: ${describeError(error)}`));
    return undefined;
  });
}

export async function readSurroundings(
  { kube, namespace }: Hub,
  apps: readonly Application[],
  signal?: AbortSignal,
): Promise<HubSurroundings> {
  const options = { signal, timeoutMs: TIMEOUT_MS };
  const labelSelector = `${SECRET_TYPE_LABEL}=cluster`;
  const readSet = async (key: string): Promise<readonly [string, ApplicationSet | undefined]> => {
    const [namespace, name] = key.split("/");
    const set = kube.find<ApplicationSet>(Kinds.applicationSet, { namespace, name }, options);
    return [key, await orUnknown(`ApplicationSet ${name}`, set, signal)];
  };
  const [clusters, pauses, ...sets] = await Promise.all([
    orUnknown(
      "the clusters' Secrets",
      kube
        .list<RawSecret>(Kinds.secret, { ...options, namespace, labelSelector })
        .then(({ items }) => new ClusterSet(items.map(parseClusterSecret), true)),
      signal,
    ),
    orUnknown(
      "the pauses",
      kube
        .find<PausesConfigMap>(Kinds.configMap, { namespace, name: PAUSES_CONFIG_MAP }, options)
        .then((stored) => readPauses(stored).filter((pause) => isInForce(pause, Date.now()))),
      signal,
    ),
    ...[...new Set(apps.flatMap((app) => setKey(app) ?? []))].map(readSet),
  ]);
  const setsByKey = new Map(sets);
  return {
    clusters,
    pauses,
    of(app) {
      const resolved = clusters?.resolve(app.spec.destination);
      const cluster = resolved?.kind === "cluster" ? resolved.cluster : undefined;
      return { cluster, pauses, set: setsByKey.get(setKey(app) ?? "") };
    },
  };
}
