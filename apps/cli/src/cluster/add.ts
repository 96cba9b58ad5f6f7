import { createHash } from "node:crypto";
import { normalizeServer } from "@flotilla/hub";
import { type Connection, Kinds } from "@flotilla/kube";
import { type Cluster, type ClusterConfig, SECRET_TYPE_LABEL } from "@flotilla/proto";
import { findConnection, type Hub, newClient, withHub } from "../hub/connect.ts";
import { print } from "../output/print.ts";
import { some } from "../output/text.ts";
import { confirm } from "../program/confirm.ts";
import { usageError } from "../program/errors.ts";
import type { HubOptions } from "../program/options.ts";
import { accountToken, createAccount, MANAGER } from "./account.ts";
import { readClusters } from "./registered.ts";

interface AddOptions extends HubOptions {
  readonly name?: string;
  readonly label?: readonly [string, string][];
  readonly annotation?: readonly [string, string][];
  readonly project?: string;
  readonly shard?: string;
  readonly upsert?: boolean;
  readonly yes?: boolean;
  readonly clusterKubeconfig?: string;
  readonly clusterServer?: string;
  readonly clusterNamespace?: readonly string[];
  readonly serviceAccount?: string;
  readonly systemNamespace: string;
}

export function add(context: string, options: AddOptions): Promise<void> {
  return withHub(options, async (hub) => {
    const connection = await findConnection({
      kubeconfig: options.clusterKubeconfig ?? options.kubeconfig,
      context,
    });
    const server = serverOf(options.clusterServer ?? connection.server);
    const { name, before } = await placeFor(hub, server, options.name, context);
    if (before && !options.upsert)
      throw new Error(`${server} is registered as ${before.name}; to update it, pass --upsert`);

    const namespaces = options.clusterNamespace ?? before?.namespaces ?? [];
    const secret = secretFor(
      { name, server, namespaces, secretName: before?.secretName },
      hub.namespace,
      options,
    );
    const save = (config: ClusterConfig, dryRun: boolean): Promise<unknown> => {
      const body = { ...secret, stringData: { ...secret.stringData, config: JSON.stringify(config) } };
      return before
        ? hub.kube.patch(Kinds.secret, body.metadata, body, { dryRun })
        : hub.kube.create(Kinds.secret, body, { dryRun });
    };
    // What the hub would refuse must not leave a powerful account behind in the cluster.
    await save({}, true);
    const scope =
      namespaces.length > 0
        ? `namespaces ${some(namespaces, 10)} of ${connection.server}`
        : `all of ${connection.server}`;
    const rights = options.serviceAccount ? `the rights of ${options.serviceAccount} in` : "full rights in";
    await confirm(`Give the hub at ${hub.kube.connection.server} ${rights} ${scope}?`, options);

    const kube = newClient(connection);
    const account = { namespace: options.systemNamespace, name: options.serviceAccount ?? MANAGER };
    if (!options.serviceAccount) await createAccount(kube, account, namespaces);
    await save(configFor(connection, await accountToken(kube, account)), false);
    print([`Cluster ${name} is registered at ${server}, as ${account.namespace}/${account.name}.`]);
  });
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

function secretFor(
  { name, server, namespaces, secretName }: Pick<Cluster, "name" | "server" | "namespaces" | "secretName">,
  namespace: string,
  { label = [], annotation = [], project, shard }: AddOptions,
): { apiVersion: string; kind: string; metadata: { name: string; namespace: string }; stringData: object } {
  const metadata = {
    name: secretName ?? `cluster-${createHash("sha256").update(server).digest("hex").slice(0, 16)}`,
    namespace,
    labels: { ...Object.fromEntries(label), [SECRET_TYPE_LABEL]: "cluster" },
    annotations: Object.fromEntries(annotation),
  };
  return {
    apiVersion: "v1",
    kind: "Secret",
    metadata,
    stringData: { name, server, project, shard, namespaces: namespaces.join() },
  };
}

/** The user's own credentials stay behind: only the way to the server, and how to trust it, are copied. */
function configFor({ tls, proxyUrl }: Connection, bearerToken: string): ClusterConfig {
  const caData = tls.ca && Buffer.from(tls.ca).toString("base64");
  return {
    bearerToken,
    proxyUrl,
    tlsClientConfig: { caData, insecure: tls.insecure === true, serverName: tls.serverName },
  };
}
