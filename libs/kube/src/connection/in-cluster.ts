import { readFile } from "node:fs/promises";
import { isIPv6 } from "node:net";
import { join } from "node:path";
import { describeError } from "@flotilla/runtime";
import { KubeError } from "../errors.ts";
import type { Connection } from "./connection.ts";
import { loadKubeconfig } from "./kubeconfig.ts";

const SERVICE_ACCOUNT_FOLDER = "/var/run/secrets/kubernetes.io/serviceaccount";

/** The cluster that this pod runs in, as its service account. */
export async function loadInCluster(
  env: NodeJS.ProcessEnv = process.env,
  folder: string = SERVICE_ACCOUNT_FOLDER,
): Promise<Connection> {
  const host = env.KUBERNETES_SERVICE_HOST;
  if (!host) throw new KubeError("BadConfig", "not running in a Kubernetes pod: pass --kubeconfig");
  try {
    return {
      server: `https://${isIPv6(host) ? `[${host}]` : host}:${env.KUBERNETES_SERVICE_PORT ?? 443}`,
      tls: { ca: await readFile(join(folder, "ca.crt"), "utf8") },
      auth: { kind: "tokenFile", path: join(folder, "token") },
      namespace: (await readFile(join(folder, "namespace"), "utf8")).trim(),
    };
  } catch (cause) {
    throw new KubeError("BadConfig", `cannot read the pod's service account: ${describeError(cause)}`, {
      cause,
    });
  }
}

/** A service's hub: the kubeconfig if one is given, else the pod's own cluster. It never guesses. */
export function loadConnection(kubeconfig: string | undefined): Promise<Connection> {
  return kubeconfig ? loadKubeconfig(kubeconfig) : loadInCluster();
}
