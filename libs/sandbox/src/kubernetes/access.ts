import { writeFile } from "node:fs/promises";

/** How to reach an API server. */
export interface ApiAccess {
  readonly server: string;
  readonly token: string;
  /** PEM. The serving certificate and the authority that signed it. */
  readonly certificate: string;
}

/** An administrator's access to a control plane. Plain data, so that another process can share it. */
export interface ControlPlaneAccess extends ApiAccess {
  /** PEM. The serving key, with which a proxy can stand in for the API server. */
  readonly key: string;
  readonly etcdUrl: string;
}

/** Writes a kubeconfig that knows of this one server, and returns its path. */
export async function writeKubeconfig(
  file: string,
  access: ApiAccess,
  namespace = "default",
): Promise<string> {
  const name = "flotilla-sandbox";
  const cluster = {
    server: access.server,
    "certificate-authority-data": Buffer.from(access.certificate).toString("base64"),
  };
  const config = {
    apiVersion: "v1",
    kind: "Config",
    "current-context": name,
    clusters: [{ name, cluster }],
    users: [{ name, user: { token: access.token } }],
    contexts: [{ name, context: { cluster: name, user: name, namespace } }],
  };
  await writeFile(file, `${JSON.stringify(config, null, 2)}\n`, { mode: 0o600 });
  return file;
}
