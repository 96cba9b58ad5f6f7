import { writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { Discovery, Kinds, KubeClient, loadKubeconfig } from "@flotilla/kube";
import { customResourceDefinitions } from "@flotilla/proto";
import { FlotillaError, UsageError } from "@flotilla/runtime";
import { SANDBOX_USER_AGENT } from "../kubernetes/objects.ts";
import { scratchFolder } from "../process/scratch.ts";
import { type LocalHub, shellWord } from "./hub.ts";

const STATEFUL_SET = {
  group: "apps",
  version: "v1",
  kind: "StatefulSet",
  plural: "statefulsets",
  namespaced: true,
};
const ARGO_CONTROLLER = "argocd-application-controller";

/** Checks the user's own hub, and writes nothing to it. */
export async function inspectOwnHub(path: string, namespace: string, signal: AbortSignal): Promise<LocalHub> {
  if (!path) throw new UsageError("--kubeconfig needs a file");
  // npm runs a script in the package's folder, wherever the user typed the command.
  const kubeconfig = resolve(
    (process.env.npm_lifecycle_event === "start" && process.env.INIT_CWD) || "",
    path,
  );
  const connection = await loadKubeconfig(kubeconfig);
  const client = new KubeClient(connection, { userAgent: SANDBOX_USER_AGENT });
  const kubectl = `kubectl --kubeconfig ${shellWord(kubeconfig)}`;
  try {
    const catalog = await new Discovery(client, signal).refresh().catch((cause: unknown) => {
      throw new FlotillaError("hub-unreachable", `cannot use the hub at ${connection.server}`, { cause });
    });
    await refuseBesideArgo(client, namespace, kubectl);
    const lines = [`Hub: ${connection.server}, namespace ${namespace}`];
    if (!catalog.find(Kinds.application.group, Kinds.application.kind)) {
      lines.push(
        `It lacks the CRDs. The fleet waits for:\n  ${kubectl} apply --server-side -f ${await crdsFile()}`,
      );
    }
    // A user who may not read namespaces may still be allowed all that the fleet needs.
    if (!(await client.find(Kinds.namespace, { name: namespace }).catch(() => true))) {
      lines.push(
        `It lacks the namespace. The fleet waits for:\n  ${kubectl} create namespace ${shellWord(namespace)}`,
      );
    }
    const signIn = `To sign in, make a token:\n  ${kubectl} -n ${shellWord(namespace)} create token SERVICE_ACCOUNT`;
    return {
      kubeconfig,
      describe: async (api) => [...lines, ...(api.needsToken ? [signIn] : [])].join("\n"),
    };
  } finally {
    client.close();
  }
}

/** Two controllers would undo each other's work on real clusters. */
async function refuseBesideArgo(client: KubeClient, namespace: string, kubectl: string): Promise<void> {
  const controller = await client
    .find<{ status?: { replicas?: number } }>(STATEFUL_SET, { namespace, name: ARGO_CONTROLLER })
    .catch(() => undefined);
  if (!controller?.status?.replicas) return;
  const scaleDown = `${kubectl} -n ${shellWord(namespace)} scale statefulset ${ARGO_CONTROLLER} --replicas=0`;
  throw new FlotillaError(
    "argo-running",
    `Argo CD's controller runs on this hub. Stop it first:\n  ${scaleDown}`,
  );
}

async function crdsFile(): Promise<string> {
  const file = join(scratchFolder("crds"), "crds.json");
  await writeFile(
    file,
    JSON.stringify({ apiVersion: "v1", kind: "List", items: customResourceDefinitions() }),
  );
  return shellWord(file);
}
