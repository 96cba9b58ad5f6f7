import { cp, symlink } from "node:fs/promises";
import { join } from "node:path";
import {
  type Application,
  ARGO_API_VERSION,
  customResourceDefinitions,
  type KubeObject,
} from "@flotilla/proto";
import {
  clusterFields,
  installCrds,
  namespaceManifest,
  projectManifest,
  secretManifest,
  settingsManifest,
} from "../fleet/hub.ts";
import { flotillaCommand } from "../fleet/service.ts";
import type { GitRepository } from "../git/repository.ts";
import { startGitServer } from "../git/server.ts";
import { writeKubeconfig } from "../kubernetes/access.ts";
import { type ControlPlane, startControlPlane } from "../kubernetes/control-plane.ts";
import type { Objects } from "../kubernetes/objects.ts";
import { productRoot } from "../locations.ts";
import { scratchFolder } from "../process/scratch.ts";
import type { Teardown } from "../process/teardown.ts";
import { waitFor } from "../process/wait-for.ts";
import { findProgram } from "../programs/find.ts";
import { startTcpProxy } from "../proxy/tcp-proxy.ts";
import { type LocalHub, shellWord } from "./hub.ts";

const CLUSTERS = ["dev", "staging", "prod"];
const SAMPLES = ["web", "api", "worker"];
const DEPLOY_TIMEOUT_MS = 5 * 60_000;

/** Git is asked every few seconds, so that a commit shows its effect while the user is looking. */
const SETTINGS = { "timeout.reconciliation": "5s", "timeout.reconciliation.jitter": "0s" };

/** A real control plane, registered as three clusters, a repository with the sample apps, and an empty one. */
export async function startSandboxHub(namespace: string, teardown: Teardown): Promise<LocalHub> {
  const commands = await commandFolder();
  console.error("Starting etcd, kube-apiserver, kube-controller-manager and a Git server...");
  const plane = teardown.own(await startControlPlane({ workloads: true }));
  const git = teardown.own(await startGitServer());
  const [repo, emptyRepo] = [await git.createRepository("samples"), await git.createRepository("yours")];
  await emptyRepo.acceptPushes();
  for (const sample of SAMPLES) {
    await cp(join(productRoot(), "examples", sample), join(repo.folder, sample), { recursive: true });
  }
  await repo.commit({}, "Add the sample apps");

  await installCrds(plane.objects, customResourceDefinitions());
  await plane.objects.apply(namespaceManifest(namespace));
  await plane.objects.create(settingsManifest(namespace, "argocd-cm", SETTINGS));
  await plane.objects.create(projectManifest(namespace, "default"));
  for (const cluster of CLUSTERS) {
    await register(plane, namespace, cluster, teardown);
    for (const sample of SAMPLES) await plane.objects.create(sampleApp(sample, cluster, repo), namespace);
  }
  const kubeconfig = await writeKubeconfig(plane.kubeconfig, plane.access, namespace);
  return {
    kubeconfig,
    async describe(api, signal) {
      const apps = await deployed(plane.objects, namespace, signal);
      const token = api.needsToken ? plane.access.token : undefined;
      const steps = nextSteps({ kubeconfig, url: api.url, token, commands, repo, emptyRepo });
      return `${apps.length} sample apps are Synced and Healthy.\n\n${steps}`;
    },
  };
}

/** A folder for the user's PATH that holds `flotilla` and `kubectl` alone, so that it hides no other program. */
async function commandFolder(): Promise<string> {
  const folder = scratchFolder("commands");
  await symlink(flotillaCommand(), join(folder, "flotilla"));
  await symlink(await findProgram("kubectl"), join(folder, "kubectl"));
  return folder;
}

/** A cluster is the same API server under an address of its own, limited to one namespace. */
async function register(
  plane: ControlPlane,
  namespace: string,
  name: string,
  teardown: Teardown,
): Promise<void> {
  const { url } = teardown.own(await startTcpProxy(plane.access.server));
  const fields = { ...clusterFields(name, { ...plane.access, server: url }), namespaces: name };
  await plane.objects.apply(namespaceManifest(name));
  await plane.objects.create(secretManifest("cluster", { name: `cluster-${name}`, namespace }, fields));
}

function sampleApp(sample: string, cluster: string, repo: GitRepository): KubeObject {
  return {
    apiVersion: ARGO_API_VERSION,
    kind: "Application",
    metadata: { name: `${sample}-${cluster}` },
    spec: {
      project: "default",
      source: { repoURL: repo.url, targetRevision: "main", path: sample },
      destination: { name: cluster, namespace: cluster },
      syncPolicy: { automated: { prune: true, selfHeal: true } },
    },
  };
}

function deployed(objects: Objects, namespace: string, signal: AbortSignal): Promise<Application[]> {
  const probe = async (): Promise<Application[]> => {
    const apps = await objects.list<Application>("Application", namespace);
    for (const { metadata, status = {} } of apps) {
      if (status.sync?.status === "Synced" && status.health?.status === "Healthy") continue;
      const reason =
        status.conditions?.[0]?.message ?? status.operationState?.message ?? "no reason is given";
      throw new Error(`${metadata.name} is ${status.sync?.status} and ${status.health?.status}: ${reason}`);
    }
    return apps;
  };
  return waitFor("the sample apps to deploy", probe, { timeoutMs: DEPLOY_TIMEOUT_MS, signal });
}

interface SandboxAccess {
  readonly kubeconfig: string;
  /** The coordinator's. */
  readonly url: string;
  readonly token?: string;
  /** The folder of `commandFolder`. */
  readonly commands: string;
  readonly repo: GitRepository;
  readonly emptyRepo: GitRepository;
}

function nextSteps({ kubeconfig, url, token, commands, repo, emptyRepo }: SandboxAccess): string {
  const folder = shellWord(repo.folder);
  return `Kubeconfig: ${kubeconfig}
Repository: ${repo.folder}${token ? `\nToken, to sign in as the sandbox's administrator: ${token}` : ""}
Each cluster is a namespace of one real API server. Pods are simulated. All of it is deleted on exit.

Try, in another shell:
  export KUBECONFIG=${shellWord(kubeconfig)} FLOTILLA_SERVER=${url}${token ? ` FLOTILLA_AUTH_TOKEN=${token}` : ""}
  export PATH=${shellWord(commands)}:"$PATH" SANDBOX_REPO=${emptyRepo.url}
  flotilla app list
  flotilla app tree web-dev
  flotilla fleet status

  # A commit is deployed; there is no need to push.
  echo '    <p>Land ho!</p>' >> ${folder}/web/page.yaml
  git -C ${folder} commit -am 'Change the page'

  # A hand edit is reverted.
  kubectl -n dev scale deployment web --replicas=9

  # docs/tutorial.md deploys an app of your own. SANDBOX_REPO is an empty repository to push it to.`;
}
