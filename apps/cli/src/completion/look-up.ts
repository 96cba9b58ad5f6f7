import { Kinds, kubeconfigContexts } from "@flotilla/kube";
import { API_ROOT, type ApiFleet, type AppProject } from "@flotilla/proto";
import { abortable } from "@flotilla/runtime";
import { Coordinator } from "../coordinator/client.ts";
import { type Hub, kubeconfigPath, withHub } from "../hub/connect.ts";
import { appNames } from "../hub/select.ts";
import type { Given } from "./complete.ts";

const TIMEOUT_MS = 3000;

const ON_HUB: Readonly<Record<string, (hub: Hub) => Promise<string[]>>> = {
  app: (hub) => appNames(hub, hub.namespace),
  appset: async (hub) => (await import("../appset/stored.ts")).setNames(hub, hub.namespace),
  async cluster(hub) {
    const { clusters } = await (await import("../cluster/registered.ts")).readClusters(hub);
    return [...clusters.values()].map(({ name }) => name);
  },
  async project({ kube, namespace }) {
    const { items } = await kube.list<AppProject>(Kinds.appProject, { namespace, metadataOnly: true });
    return items.map(({ metadata }) => metadata.name);
  },
  async repo(hub) {
    const { readRepositories, shownUrl } = await import("../repo/registered.ts");
    return (await readRepositories(hub)).flatMap((one) => (one.isTemplate ? [] : shownUrl(one.url)));
  },
};

export function lookUp(argument: string, given: Given): Promise<string[]> {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  return abortable(namesFor(argument, given, signal), signal);
}

async function namesFor(argument: string, given: Given, signal: AbortSignal): Promise<string[]> {
  if (argument === "context") {
    const contexts = await kubeconfigContexts(kubeconfigPath(given.clusterKubeconfig ?? given.kubeconfig));
    return contexts.map(({ name }) => name);
  }
  const { namespace, server } = given;
  if (argument === "shard" || (argument === "cluster" && (server || !namespace))) {
    const fleet = await new Coordinator(given).get<ApiFleet>(`${API_ROOT}/fleet`, signal);
    return argument === "shard" ? fleet.shards.map(({ id }) => id) : fleet.clusters.map(({ name }) => name);
  }
  const read = ON_HUB[argument];
  return read && namespace ? withHub({ ...given, namespace }, read) : [];
}
