import { normalizeServer, type ParsedCluster, parseClusterSecret } from "@flotilla/hub";
import { isKubeError, Kinds, type KubeClient, kubeconfigContexts } from "@flotilla/kube";
import { type Cluster, IN_CLUSTER_SERVER, type KubeObject, type ObjectMeta, some } from "@flotilla/proto";
import { findConnection, type Hub, kubeconfigPath, newClient, withHub } from "../hub/connect.ts";
import { namesOf, servedApps } from "../hub/served.ts";
import { print } from "../output/print.ts";
import { count, oneLine } from "../output/text.ts";
import { confirm } from "../program/confirm.ts";
import { unavailable } from "../program/errors.ts";
import type { HubOptions } from "../program/options.ts";
import { labelOf, readAccount } from "./account.ts";
import {
  type Account,
  accountOf,
  HOLDER_PREFIX,
  MANAGER,
  otherHolders,
  planRemoval,
  typeOf,
  UNNAMED_HOLDER,
} from "./account-objects.ts";
import {
  CONTEXT_ANNOTATION,
  deploysTo,
  findCluster,
  HOLDER_ANNOTATION,
  readClusterSecrets,
  readClusters,
  secretNameFor,
} from "./registered.ts";

interface RemoveOptions extends HubOptions {
  readonly clusterKubeconfig?: string;
  readonly clusterContext?: string;
  readonly keepAccount?: boolean;
  readonly dryRun?: boolean;
  readonly yes?: boolean;
}

/** What happens in the cluster itself. */
interface Cleanup {
  readonly lines: readonly string[];
  run?(dryRun: boolean): Promise<void>;
}

interface Stored {
  readonly metadata: ObjectMeta;
  readonly cluster: ParsedCluster;
}

const WAYS_OUT =
  "Pass --cluster-context or --cluster-kubeconfig, or --keep-account to leave the account there";

export function remove(given: string, options: RemoveOptions): Promise<void> {
  return withHub(options, async (hub) => {
    const all = (await readClusterSecrets(hub)).map((secret) => ({
      metadata: secret.metadata,
      cluster: parseClusterSecret(secret),
    }));
    const { metadata, cluster } = await findStored(hub, all, given);
    const name = cluster.name ?? given;
    await refuseIfUsed(hub, cluster, name);
    const others = all.flatMap((one) =>
      one.cluster === cluster || "message" in one.cluster ? [] : [one.cluster],
    );
    const cleanup = await planCleanup(cluster, others, options);
    const unregister = (dryRun: boolean): Promise<unknown> =>
      hub.kube.delete(Kinds.secret, metadata, { uid: metadata.uid, dryRun });
    await unregister(true);
    await cleanup.run?.(true);
    print(
      [`On the hub: delete Secret ${metadata.namespace}/${metadata.name}`, ...cleanup.lines].map(oneLine),
    );
    if (options.dryRun) return;
    await confirm(`Remove cluster ${name}?`, options);
    // An app may have been created while the question was open.
    await refuseIfUsed(hub, cluster, name);
    // The Secret goes last: it alone says which account to remove, should this have to be run again.
    await cleanup.run?.(false);
    await unregister(false);
    const next = (await readClusters(hub)).clusters.get(cluster.server ?? "");
    const heir = next && (next.secretName ? `Secret ${next.secretName}` : "the built-in in-cluster");
    print([
      oneLine(`Cluster ${name} is removed.${heir ? ` Its address is still registered, by ${heir}.` : ""}`),
    ]);
  });
}

/** By name or URL. A Secret that is malformed or repeats another is also found by its own name. */
async function findStored(hub: Hub, all: readonly Stored[], given: string): Promise<Stored> {
  const matching = all.filter(
    ({ cluster }) => cluster.name === given || cluster.server === normalizeServer(given),
  );
  const secretNames = matching.map(({ metadata }) => metadata.name ?? "");
  const bySecret = all.find(({ metadata }) => metadata.name === given);
  const found = matching.length === 1 ? matching[0] : bySecret;
  if (found) return found;
  if (matching.length > 1)
    throw new Error(`several Secrets register ${given}; name one of them: ${some(secretNames, 10)}`);
  const { name, server } = findCluster(await readClusters(hub), given);
  throw new Error(
    server === IN_CLUSTER_SERVER
      ? `${name} is built in; to switch it off, set cluster.inClusterEnabled to "false" in argocd-cm`
      : `${name} has just been registered; try again`,
  );
}

async function refuseIfUsed(hub: Hub, cluster: ParsedCluster, name: string): Promise<void> {
  const apps = (await servedApps(hub)).filter((app) => deploysTo(app, cluster));
  if (apps.length === 0) return;
  const isGenerated = apps.some(({ metadata }) =>
    metadata.ownerReferences?.some(({ kind }) => kind === "ApplicationSet"),
  );
  const hint = isGenerated
    ? ". An ApplicationSet's apps go once it no longer selects the cluster: see cluster set"
    : "";
  throw new Error(
    `${name} is the destination of ${count(apps.length, "app")}: ${namesOf(hub, apps)}. Delete or move them first${hint}`,
  );
}

async function planCleanup(
  cluster: ParsedCluster,
  others: readonly Cluster[],
  options: RemoveOptions,
): Promise<Cleanup> {
  const nothing = (reason: string): Cleanup => ({
    lines: [`In the cluster: change nothing, because ${reason}`],
  });
  if ("message" in cluster) return nothing("the Secret cannot be read");
  const token = cluster.config.bearerToken;
  const account = accountOf(token);
  const isAdded =
    HOLDER_ANNOTATION in cluster.annotations ||
    cluster.secretName === secretNameFor(cluster.server) ||
    account?.name === MANAGER;
  if (!account || !isAdded) return nothing("its credentials do not come from cluster add");
  const accountName = `${account.namespace}/${account.name}`;
  if (options.keepAccount) return nothing(`of --keep-account. The token of ${accountName} stays valid`);
  const kube = await connectTo(cluster, options);
  const live = await readAccount(kube, account, cluster.namespaces).catch((error: unknown) => {
    if (!isKubeError(error)) throw error;
    throw unavailable(
      `cannot read the account ${accountName} at ${kube.connection.server}: ${error.message}. ${WAYS_OUT}`,
    );
  });
  // Every cluster that was added has an account of this name, so the name proves nothing.
  const uid = live.find(({ kind }) => kind === "ServiceAccount")?.metadata.uid;
  const isAtAddress = normalizeServer(kube.connection.server) === cluster.server;
  if (uid === undefined ? !isAtAddress : uid !== account.uid)
    throw unavailable(
      `the cluster at ${kube.connection.server} does not have the account ${accountName} that ${cluster.name} was registered with. ${WAYS_OUT}`,
    );
  const twins = others
    .filter(({ config }) => config.bearerToken === token)
    .map(({ name }) => `cluster ${name}`);
  return cleanupOf(kube, account, live, cluster.annotations[HOLDER_ANNOTATION] ?? UNNAMED_HOLDER, twins);
}

function cleanupOf(
  kube: KubeClient,
  account: Account,
  live: readonly KubeObject[],
  holderId: string,
  twins: readonly string[],
): Cleanup {
  const place = `At ${kube.connection.server}:`;
  const token = live.find(({ kind }) => kind === "Secret");
  const named = otherHolders(token, holderId);
  const holders = named.length > 0 ? named : twins;
  if (token && holders.length > 0) {
    const patch = { metadata: { annotations: { [HOLDER_PREFIX + holderId]: null } } };
    return {
      lines: [
        `${place} keep the account ${account.namespace}/${account.name}, which is also used by ${some(holders)}`,
      ],
      run: async (dryRun) => void (await kube.patch(Kinds.secret, token.metadata, patch, { dryRun })),
    };
  }
  const { remove, keep } = planRemoval(account, live);
  return {
    lines: [
      ...remove.map((object) => `${place} delete ${labelOf(object)}`),
      ...keep.map(({ object, reason }) => `${place} keep ${labelOf(object)}, because ${reason}`),
    ],
    async run(dryRun) {
      for (const { kind, metadata } of remove) {
        // The token's Secret changes when another hub adds the cluster, and must then stay.
        const resourceVersion = kind === "Secret" ? metadata.resourceVersion : undefined;
        await kube.delete(typeOf(kind), metadata, { uid: metadata.uid, resourceVersion, dryRun });
      }
    },
  };
}

/** With the user's own credentials: the account could not finish deleting itself. */
async function connectTo(cluster: Cluster, options: RemoveOptions): Promise<KubeClient> {
  const kubeconfig = options.clusterKubeconfig ?? options.kubeconfig;
  const context = options.clusterContext ?? (await contextOf(cluster, kubeconfigPath(kubeconfig)));
  return newClient(await findConnection({ kubeconfig, context }));
}

async function contextOf({ name, server, annotations }: Cluster, kubeconfig: string): Promise<string> {
  const contexts = await kubeconfigContexts(kubeconfig).catch((error: Error) => {
    throw unavailable(`${error.message}. ${WAYS_OUT}`);
  });
  const atAddress = contexts.filter((one) => normalizeServer(one.server ?? "") === server);
  const among = atAddress.length > 0 ? atAddress : contexts;
  const named = (wanted: string | undefined): string | undefined =>
    among.find((one) => one.name === wanted)?.name;
  const context = named(annotations[CONTEXT_ANNOTATION]) ?? named(name) ?? atAddress[0]?.name;
  if (context === undefined)
    throw unavailable(`${kubeconfig} has no context for ${server}, to remove the account with. ${WAYS_OUT}`);
  return context;
}
