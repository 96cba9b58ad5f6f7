import { ConfigMapName, parseSettings, type RawSecret } from "@flotilla/hub";
import { Kinds } from "@flotilla/kube";
import type { RepoTrust, Settings } from "@flotilla/proto";
import type { Hub } from "./connect.ts";

async function readConfigMaps(
  { kube, namespace }: Hub,
  names: readonly string[],
): Promise<(name: string) => RawSecret["data"]> {
  const found = await Promise.all(
    names.map((name) => kube.find<RawSecret>(Kinds.configMap, { namespace, name })),
  );
  return (name) => found[names.indexOf(name)]?.data;
}

export async function readSettings(hub: Hub): Promise<Settings> {
  const { config, params, overlay } = ConfigMapName;
  return parseSettings(await readConfigMaps(hub, [config, params, overlay])).settings;
}

/** The host keys and certificate authorities by which the repo-servers know a server. */
export async function readTrust(hub: Hub): Promise<RepoTrust> {
  const { knownHosts, tlsCerts } = ConfigMapName;
  const dataOf = await readConfigMaps(hub, [knownHosts, tlsCerts]);
  return {
    sshKnownHosts: dataOf(knownHosts)?.ssh_known_hosts ?? "",
    tlsCerts: dataOf(tlsCerts) ?? {},
    gpgKeys: {},
  };
}
