import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { type Connection, isKubeError, KubeClient, loadInCluster, loadKubeconfig } from "@flotilla/kube";
import { unavailable } from "../program/errors.ts";
import type { HubOptions } from "../program/options.ts";

const REQUEST_TIMEOUT_MS = 15_000;

/** The hub, through the user's own kubeconfig and rights. */
export class Hub {
  readonly namespace: string;
  #kube: KubeClient;

  constructor(connection: Connection, namespace: string) {
    this.namespace = namespace;
    this.#kube = newClient(connection);
  }

  get kube(): KubeClient {
    return this.#kube;
  }

  /** Gives up a client that has stopped answering, unless another caller already has. */
  reconnect(dead: KubeClient): void {
    if (dead !== this.#kube) return;
    this.#kube = newClient(dead.connection);
    dead.close();
  }
}

export function newClient(connection: Connection): KubeClient {
  const timeouts = { timeoutMs: REQUEST_TIMEOUT_MS, writeTimeoutMs: REQUEST_TIMEOUT_MS };
  return new KubeClient(connection, { userAgent: "flotilla-cli", ...timeouts });
}

/** Runs `work` on the hub. What the hub refuses, or fails to answer, ends the command with exit code 4. */
export async function withHub<Value>(
  options: HubOptions,
  work: (hub: Hub) => Promise<Value>,
): Promise<Value> {
  try {
    return await work(new Hub(await findConnection(options), options.namespace));
  } catch (error) {
    throw fromHubError(error);
  }
}

export function fromHubError(error: unknown): unknown {
  if (isKubeError(error, "Unauthorized"))
    return unavailable("the kubeconfig's credentials were not accepted");
  return isKubeError(error) ? unavailable(error.message) : error;
}

/** The kubeconfig files to read, which need not exist. */
export function kubeconfigPath(given: string | undefined): string {
  return given ?? (process.env.KUBECONFIG || join(homedir(), ".kube", "config"));
}

export function findConnection({ kubeconfig, context }: Omit<HubOptions, "namespace">): Promise<Connection> {
  const path = kubeconfigPath(kubeconfig);
  if (kubeconfig !== undefined || process.env.KUBECONFIG || existsSync(path))
    return loadKubeconfig(path, context);
  if (process.env.KUBERNETES_SERVICE_HOST && context === undefined) return loadInCluster();
  throw unavailable(`no kubeconfig: ${path} does not exist, and neither --kubeconfig nor KUBECONFIG is set`);
}
