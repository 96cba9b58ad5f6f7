import { normalizeServer } from "@flotilla/hub";
import { type Connection, isKubeError, Kinds, type KubeClient } from "@flotilla/kube";
import { type Cluster, type ClusterConfig, type KubeObject, SECRET_TYPE_LABEL, some } from "@flotilla/proto";
import { findConnection, type Hub, newClient, withHub } from "../hub/connect.ts";
import { printObjects } from "../output/objects.ts";
import { note, print } from "../output/print.ts";
import { confirm } from "../program/confirm.ts";
import type { CreatingOptions } from "../program/creating.ts";
import { usageError } from "../program/errors.ts";
import type { HubOptions } from "../program/options.ts";
import {
  applyAccount,
  awaitToken,
  heldToken,
  labelOf,
  outcomeOf,
  prepareAccount,
  undoAccount,
} from "./account.ts";
import {
  type Account,
  accountObjects,
  accountOf,
  type Holder,
  MANAGER,
  tokenObject,
  typeOf,
  UNNAMED_HOLDER,
} from "./account-objects.ts";
import {
  CONTEXT_ANNOTATION,
  HOLDER_ANNOTATION,
  readClusters,
  secretNameFor,
  shortHash,
} from "./registered.ts";

interface AddOptions extends HubOptions, CreatingOptions {
  readonly name?: string;
  readonly label?: readonly [string, string][];
  readonly annotation?: readonly [string, string][];
  readonly project?: string;
  readonly shard?: string;
  readonly yes?: boolean;
  readonly printAccount?: boolean;
  readonly clusterKubeconfig?: string;
  readonly clusterServer?: string;
  readonly clusterNamespace?: readonly string[];
  readonly serviceAccount?: string;
  readonly systemNamespace: string;
}

/** All that adding a cluster writes. */
interface Addition {
  readonly name: string;
  readonly server: string;
  readonly namespaces: readonly string[];
  readonly before?: Cluster;
  readonly account: Account;
  readonly holderId: string;
  /** For the cluster. */
  readonly objects: readonly KubeObject[];
  /** For the hub. */
  secret(token: string | undefined): KubeObject;
}

export function add(context: string, options: AddOptions): Promise<void> {
  return withHub(options, async (hub) => {
    const kubeconfig = options.clusterKubeconfig ?? options.kubeconfig;
    const connection = await findConnection({ kubeconfig, context });
    const addition = await planAddition(hub, connection, context, options);
    const kube = newClient(connection);
    if (options.printAccount)
      return printObjects(options.output, (await prepareAccount(kube, addition.objects)).map(outcomeOf));
    if (!options.output) return register(hub, kube, addition, options);
    const token = await heldToken(kube, addition.account, addition.holderId);
    await printObjects(options.output, [addition.secret(token)]);
    if (!token)
      note(
        "This Secret has no token, because the cluster has no account for this hub yet. Apply what --print-account prints to the cluster, then print the Secret again.",
      );
  });
}

async function planAddition(
  hub: Hub,
  connection: Connection,
  context: string,
  options: AddOptions,
): Promise<Addition> {
  const { label = [], annotation = [], project, shard, serviceAccount } = options;
  const server = serverOf(options.clusterServer ?? connection.server);
  const { name, before } = await placeFor(hub, server, options.name, context);
  if (before && !options.upsert)
    throw new Error(`${server} is registered as ${before.name}; to update it, pass --upsert`);
  const namespaces = [...new Set(options.clusterNamespace ?? before?.namespaces)];
  const account = { namespace: options.systemNamespace, name: serviceAccount ?? MANAGER };
  const secretName = before?.secretName ?? secretNameFor(server);
  const holder = await holderFor(hub, secretName, account, before);
  const metadata = {
    name: secretName,
    namespace: hub.namespace,
    labels: { ...Object.fromEntries(label), [SECRET_TYPE_LABEL]: "cluster" },
    annotations: {
      ...Object.fromEntries(annotation),
      [CONTEXT_ANNOTATION]: context,
      [HOLDER_ANNOTATION]: holder.id,
    },
  };
  const fields = { name, server, project, shard, namespaces: namespaces.join() };
  return {
    name,
    server,
    namespaces,
    before,
    account,
    holderId: holder.id,
    objects: [...(serviceAccount ? [] : accountObjects(account, namespaces)), tokenObject(account, holder)],
    secret: (token) => ({
      apiVersion: "v1",
      kind: "Secret",
      metadata,
      stringData: { ...fields, config: JSON.stringify(configFor(connection, token)) },
    }),
  };
}

async function register(hub: Hub, kube: KubeClient, addition: Addition, options: AddOptions): Promise<void> {
  const { name, server, namespaces, before, account } = addition;
  const save = (secret: KubeObject, dryRun: boolean): Promise<unknown> =>
    before
      ? hub.kube.patch(Kinds.secret, secret.metadata, secret, { dryRun })
      : hub.kube.create(Kinds.secret, secret, { dryRun });
  // What either server would refuse must not leave a powerful account behind in the cluster.
  await save(addition.secret(undefined), true);
  // Kubernetes would silently delete the token of an account that does not exist.
  if (options.serviceAccount) await kube.get(typeOf("ServiceAccount"), account);
  const steps = await prepareAccount(kube, addition.objects);
  // Whether a binding is allowed can depend on its role, which a dry run does not create.
  await applyAccount(
    kube,
    steps.filter(({ wanted }) => !wanted.kind.endsWith("Binding")),
    true,
  );
  if (options.dryRun)
    return print([
      `Cluster ${name} would be registered at ${server}. In the cluster, this would:`,
      ...steps.map(({ wanted, live }) => `  ${live ? "use" : "create"} ${labelOf(wanted)}`),
    ]);
  await confirm(question(hub, kube.connection, namespaces, options.serviceAccount), options);
  const created: KubeObject[] = [];
  let isSent = false;
  try {
    // The cluster may have changed while the question was open.
    await applyAccount(kube, await prepareAccount(kube, addition.objects), false, created);
    const token = await awaitToken(kube, account);
    isSent = true;
    await save(addition.secret(token), false);
  } catch (error) {
    // A Secret whose answer was lost may be stored, and a run that got there first may rely on these objects.
    const isRefused = !isSent || (isKubeError(error) && (error.status?.code ?? 500) < 500);
    if (isRefused && !isKubeError(error, "AlreadyExists", "Conflict"))
      await undoAccount(kube, created, addition.holderId);
    throw error;
  }
  print([`Cluster ${name} is registered at ${server}, as ${account.namespace}/${account.name}.`]);
  const former = accountOf(before?.config.bearerToken);
  if (former && (former.namespace !== account.namespace || former.name !== account.name))
    note(`Its former account, ${former.namespace}/${former.name}, stays in the cluster.`);
}

function serverOf(text: string): string {
  if (!/^https?:\/\//.test(text) || !URL.canParse(text))
    throw usageError("--cluster-server must be an http or https URL");
  return normalizeServer(text);
}

/** The cluster's name, and its registration if it has one. Two clusters of one name break the apps of both. */
async function placeFor(
  hub: Hub,
  server: string,
  wanted: string | undefined,
  context: string,
): Promise<{ name: string; before?: Cluster }> {
  const { clusters } = await readClusters(hub);
  const before = clusters.get(server);
  const name = wanted ?? before?.name ?? context;
  const namesake = [...clusters.values()].find((cluster) => cluster.name === name && cluster !== before);
  if (namesake) throw new Error(`${namesake.server} is called ${name} already; choose another --name`);
  return { name, before: before?.secretName === undefined ? undefined : before };
}

/** A registration keeps its id, so that a hub reached by another address is still the same holder. */
async function holderFor(
  hub: Hub,
  secretName: string,
  account: Account,
  before: Cluster | undefined,
): Promise<Holder> {
  const { kube, namespace } = hub;
  const description = `Secret ${namespace}/${secretName} on the hub at ${kube.connection.server}`;
  const held = accountOf(before?.config.bearerToken);
  if (held?.namespace === account.namespace && held.name === account.name)
    return { id: before?.annotations[HOLDER_ANNOTATION] ?? UNNAMED_HOLDER, description };
  // Two hubs can have one address, as behind a tunnel. Who may not read the Namespace has their authorities to go by.
  const home = await kube.find(Kinds.namespace, { name: namespace }).catch((error: unknown) => {
    if (!isKubeError(error, "Forbidden")) throw error;
  });
  const identity = home ? home.metadata.uid : `${description} ${kube.connection.tls.ca}`;
  return { id: shortHash(`${identity} ${secretName}`), description };
}

function question(
  hub: Hub,
  { server }: Connection,
  namespaces: readonly string[],
  serviceAccount?: string,
): string {
  const scope =
    namespaces.length > 0 ? `namespaces ${some(namespaces, 10)} of ${server}` : `all of ${server}`;
  const rights = serviceAccount ? `the rights of ${serviceAccount} in` : "full rights in";
  return `Give the hub at ${hub.kube.connection.server} ${rights} ${scope}?`;
}

/** The user's own credentials stay behind: only the way to the server, and how to trust it, are copied. */
function configFor({ tls, proxyUrl }: Connection, bearerToken: string | undefined): ClusterConfig {
  const caData = tls.ca && Buffer.from(tls.ca).toString("base64");
  return {
    bearerToken,
    proxyUrl,
    tlsClientConfig: { caData, insecure: tls.insecure === true, serverName: tls.serverName },
  };
}
