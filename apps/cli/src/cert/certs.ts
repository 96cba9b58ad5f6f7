import { ConfigMapName } from "@flotilla/hub";
import { Kinds } from "@flotilla/kube";
import { isDnsSubdomain, type KubeObject, type RepoTrust } from "@flotilla/proto";
import { FIELD_MANAGER, isLabelled, MADE_BY_LABEL } from "../cluster/account-objects.ts";
import { type Hub, withHub } from "../hub/connect.ts";
import { readTrust } from "../hub/settings.ts";
import { printObjects } from "../output/objects.ts";
import { note, present, print } from "../output/print.ts";
import { didYouMean } from "../output/suggest.ts";
import { type Column, table } from "../output/table.ts";
import type { CreatingOptions } from "../program/creating.ts";
import { unavailable, usageError } from "../program/errors.ts";
import { readInput } from "../program/input.ts";
import type { HubOptions, OutputOptions } from "../program/options.ts";
import {
  certificateOf,
  certificatesIn,
  type Entry,
  hostKeyOf,
  linesOf,
  textOf,
  withHostKeys,
  withoutHosts,
} from "./entries.ts";

type Data = Readonly<Record<string, string>>;
type AddOptions = HubOptions & CreatingOptions & { readonly from: string };
type TypeOptions = HubOptions & { readonly certType?: Entry["type"] };

const COLUMNS: readonly Column<Entry>[] = [
  { header: "HOST", value: (entry) => entry.hosts.join() },
  { header: "TYPE", value: (entry) => entry.type },
  { header: "KIND", value: (entry) => entry.kind },
  { header: "EXPIRES", value: (entry) => entry.expires, optional: true },
  { header: "FINGERPRINT", value: (entry) => entry.fingerprint },
];

function entriesOf({ sshKnownHosts = "", tlsCerts = {} }: Partial<RepoTrust>, type?: Entry["type"]): Entry[] {
  const keys = linesOf(sshKnownHosts).flatMap((line) => hostKeyOf(line) ?? []);
  const certificates = Object.entries(tlsCerts).flatMap(([host, text]) => {
    const read = certificatesIn(text).flatMap((pem) => certificateOf(host, pem) ?? []);
    return read.length > 0
      ? read
      : [{ type: "https", hosts: [host], kind: "unreadable", fingerprint: "" } as const];
  });
  return [...keys, ...certificates].filter((entry) => entry.type === (type ?? entry.type));
}

export async function list(options: TypeOptions & OutputOptions): Promise<void> {
  const entries = entriesOf(await withHub(options, readTrust), options.certType);
  await present(options.output, entries, () => {
    if (entries.length === 0)
      note("None found. Public certificate authorities are trusted without being listed.");
    return entries.length > 0 ? table(COLUMNS, entries) : [];
  });
}

export async function addSsh(options: AddOptions): Promise<void> {
  const added = await readInput(options.from);
  await add(options, ConfigMapName.knownHosts, entriesOf({ sshKnownHosts: added }), (data) => ({
    ...data,
    ssh_known_hosts: withHostKeys(data.ssh_known_hosts ?? "", added, options.upsert ?? false),
  }));
}

export async function addTls(given: string, options: AddOptions): Promise<void> {
  const host = given.toLowerCase();
  if (!isDnsSubdomain(host))
    throw usageError("name the server alone, such as git.example.com, without a scheme, port or path");
  const certificates = certificatesIn(await readInput(options.from));
  if (certificates.length === 0 || !certificates.every((pem) => certificateOf(host, pem)))
    throw usageError("the input holds no PEM certificate, or one that cannot be read");
  const text = textOf(certificates);
  await add(options, ConfigMapName.tlsCerts, entriesOf({ tlsCerts: { [host]: text } }), (data) => {
    const before = Object.hasOwn(data, host) ? textOf(certificatesIn(data[host] ?? "")) : text;
    if (before !== text && !options.upsert)
      throw new Error(`${host} has other certificates; to replace them, pass --upsert`);
    return { ...data, [host]: text };
  });
}

function add(
  options: AddOptions,
  name: string,
  entries: readonly Entry[],
  change: (data: Data) => Data,
): Promise<void> {
  const { output, dryRun } = options;
  return withHub(options, async (hub) => {
    const stored = await hub.kube.find(Kinds.configMap, { namespace: hub.namespace, name });
    const data = change(dataOf(stored));
    // Argo CD reads only ConfigMaps that are labelled as its own.
    const labels = { "app.kubernetes.io/part-of": "argocd" };
    const metadata = { name, namespace: hub.namespace, labels };
    const object = { apiVersion: "v1", kind: "ConfigMap", metadata, data };
    if (output) return printObjects(output, [object]);
    const marked = {
      ...object,
      metadata: { ...metadata, labels: { ...labels, [MADE_BY_LABEL]: FIELD_MANAGER } },
    };
    await (stored ? save(hub, stored, data, dryRun) : hub.kube.create(Kinds.configMap, marked, { dryRun }));
    print([dryRun ? "The hub would trust:" : "The hub now trusts:", ...table(COLUMNS, entries)]);
  });
}

export function remove(host: string, options: TypeOptions & { readonly dryRun?: boolean }): Promise<void> {
  const { dryRun } = options;
  return withHub(options, async (hub) => {
    const all = entriesOf(await readTrust(hub), options.certType);
    const doomed = all.filter(({ hosts, kind }) => hosts.includes(host) && !kind.startsWith("@revoked"));
    if (doomed.length === 0)
      throw unavailable(
        `nothing is trusted for ${host}${didYouMean(
          host,
          all.flatMap(({ hosts }) => hosts),
        )}`,
      );
    for (const type of new Set(doomed.map((entry) => entry.type))) {
      const name = type === "ssh" ? ConfigMapName.knownHosts : ConfigMapName.tlsCerts;
      const stored = await hub.kube.get(Kinds.configMap, { namespace: hub.namespace, name });
      const data = dataOf(stored);
      const { [host]: _removed, ...others } = data;
      const keys = linesOf(data.ssh_known_hosts ?? "").flatMap((line) => withoutHosts(line, [host]));
      await save(hub, stored, type === "ssh" ? { ...data, ssh_known_hosts: textOf(keys) } : others, dryRun);
    }
    print([
      dryRun ? "The hub would no longer trust:" : "The hub no longer trusts:",
      ...table(
        COLUMNS,
        doomed.map((entry) => ({ ...entry, hosts: [host] })),
      ),
    ]);
  });
}

function dataOf(configMap: KubeObject | undefined): Data {
  return (configMap?.data ?? {}) as Data;
}

/** Conditional on the version that was read. A ConfigMap that these commands made goes with its last entry. */
function save({ kube }: Hub, stored: KubeObject, data: Data, dryRun: boolean | undefined): Promise<unknown> {
  const { metadata } = stored;
  const changed = { ...stored, data };
  return isLabelled(stored) && !Object.values(data).some(Boolean)
    ? kube.delete(Kinds.configMap, metadata, { resourceVersion: metadata.resourceVersion, dryRun })
    : kube.replace(Kinds.configMap, changed, { dryRun });
}
