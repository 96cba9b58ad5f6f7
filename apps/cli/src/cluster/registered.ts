import { ClusterSet, ConfigMapName, parseClusterSecret, parseSettings, type RawSecret } from "@flotilla/hub";
import { Kinds } from "@flotilla/kube";
import { SECRET_TYPE_LABEL } from "@flotilla/proto";
import type { Hub } from "../hub/connect.ts";

/** The hub's clusters, as the services read them. */
export async function readClusters({ kube, namespace }: Hub): Promise<ClusterSet> {
  const names: readonly string[] = [ConfigMapName.config, ConfigMapName.overlay];
  const [secrets, ...configMaps] = await Promise.all([
    kube.list<RawSecret>(Kinds.secret, { namespace, labelSelector: `${SECRET_TYPE_LABEL}=cluster` }),
    ...names.map((name) => kube.find<RawSecret>(Kinds.configMap, { namespace, name })),
  ]);
  const { settings } = parseSettings((name) => configMaps[names.indexOf(name)]?.data);
  return new ClusterSet(secrets.items.map(parseClusterSecret), settings.inClusterEnabled);
}
