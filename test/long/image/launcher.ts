import { existsSync } from "node:fs";
import { mkdir, realpath, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { findProgram, output, type ProgramName } from "@flotilla/sandbox";
import type { World } from "../../support/world.ts";
import type { Launch, Launcher, Mount } from "../chart/launcher.ts";
import { PodContainer } from "./container.ts";
import { ENGINE, IMAGE, inImage, RUN } from "./engine.ts";
import type { ConfinedContainer, ConfinedPod } from "./spec.ts";

/** By the last part of an image's name: the real program, which is mounted into Flotilla's image in its place. */
const OTHER_IMAGES: Readonly<Record<string, ProgramName>> = {
  nats: "nats-server",
  redis: "redis-server",
  argocd: "argocd",
};

/** Runs a pod's containers in the engine, confined as their spec says, on this machine's network. */
export class ContainerLauncher implements Launcher {
  /** All but the init containers. */
  readonly containers: PodContainer[] = [];
  readonly #opened = new Set<string>();
  readonly #written: string[] = [];

  constructor(private readonly world: World) {
    // The pods' users own what they wrote, so it may take root in a container to remove it.
    world.teardown.defer(() =>
      inImage(
        "mkdir -p /volumes; find /volumes -mindepth 2 -delete",
        "--user=0",
        ...this.#written.map((folder, index) => `--volume=${folder}:/volumes/${index}`),
      ),
    );
  }

  async create(launch: Launch): Promise<PodContainer> {
    const { name, folder, command, ports } = launch;
    const [pod, spec] = [launch.pod as ConfinedPod, launch.container as ConfinedContainer];
    const id = this.world.unique(name);
    const variables = Object.entries(launch.env).map(([key, value]) => `${key}=${value}\n`);
    await writeFile(join(folder, "env"), variables.join(""));
    const args = [
      ...[...RUN, `--name=${id}`, `--hostname=${name}`, `--env-file=${join(folder, "env")}`],
      ...confinement(pod, spec),
      ...(await Promise.all(launch.mounts.map((mount) => this.#mount(mount)))),
      ...(await this.#account(launch)),
      ...(await standIn(spec.image)),
      ...(command ? [`--entrypoint=${command[0]}`, IMAGE, ...command.slice(1)] : [IMAGE]),
      ...launch.args,
    ];
    const isInit = !pod.containers.includes(spec);
    const graceSeconds = pod.terminationGracePeriodSeconds;
    const container = new PodContainer({ name, id, folder, args, spec, ports, graceSeconds, isInit });
    if (!isInit) this.containers.push(container);
    return container;
  }

  /** A kubelet lets every user of the pod use a volume. */
  async #mount({ hostPath, mountPath, readOnly }: Mount): Promise<string> {
    if (!this.#opened.has(hostPath)) {
      this.#opened.add(hostPath);
      await output("chmod", ["-R", "a+rwX", hostPath]);
      if (!readOnly && (await stat(hostPath)).isDirectory()) this.#written.push(hostPath);
    }
    return `--volume=${hostPath}:${mountPath}${readOnly ? ":ro" : ""}`;
  }

  /** What lets a client in the pod find the API server and sign in to it. */
  async #account({ token, folder }: Launch): Promise<string[]> {
    if (!token) return [];
    const { plane, namespace } = this.world;
    const hostPath = join(folder, "account");
    await mkdir(hostPath);
    for (const [file, text] of Object.entries({ token, namespace, "ca.crt": plane.certificate }))
      await writeFile(join(hostPath, file), text);
    const { hostname, port } = new URL(plane.server);
    return [
      await this.#mount({
        hostPath,
        mountPath: "/var/run/secrets/kubernetes.io/serviceaccount",
        readOnly: true,
      }),
      `--env=KUBERNETES_SERVICE_HOST=${hostname}`,
      `--env=KUBERNETES_SERVICE_PORT=${port}`,
    ];
  }
}

function confinement(pod: ConfinedPod, { securityContext, resources }: ConfinedContainer): string[] {
  const security = { ...pod.securityContext, ...securityContext };
  const limit = resources?.limits?.memory?.replace(/i$/, "").toLowerCase();
  // podman would otherwise make /tmp and /run writable.
  const readOnly = ["--read-only", ...(ENGINE === "podman" ? ["--read-only-tmpfs=false"] : [])];
  return [
    `--user=${security.runAsUser}:${security.runAsGroup}`,
    `--group-add=${security.fsGroup}`,
    ...(security.readOnlyRootFilesystem ? readOnly : []),
    ...(security.allowPrivilegeEscalation === false ? ["--security-opt=no-new-privileges"] : []),
    ...(security.capabilities?.drop ?? []).map((name) => `--cap-drop=${name}`),
    ...(limit ? [`--memory=${limit}`, `--memory-swap=${limit}`] : []),
  ];
}

async function standIn(image: string): Promise<string[]> {
  const name = image.replace(/.*\//, "").replace(/[:@].*/, "");
  if (name === "flotilla") return [];
  const program = OTHER_IMAGES[name];
  if (!program) throw new Error(`Nothing stands in for the image ${image}`);
  const file = await realpath(await findProgram(program));
  // conda-forge's programs load their libraries from ../lib.
  const libraries = join(file, "../../lib");
  const hasOwn = existsSync(join(file, "../../conda-meta")) && existsSync(libraries);
  return [
    `--volume=${file}:/usr/local/bin/${program}:ro`,
    ...(hasOwn ? [`--volume=${libraries}:/usr/local/lib:ro`] : []),
  ];
}
