import { readdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { findProgram, Service } from "@flotilla/sandbox";
import { commandOf } from "../../support/released.ts";
import type { World } from "../../support/world.ts";
import type { Launch, Launcher, Mount } from "./launcher.ts";

/** With this `image.tag`, a pod runs the last release. */
export const RELEASED_TAG = "released";

/** Runs a container as a plain process. Its mount paths become their folders, and its token comes in a kubeconfig. */
export class ProcessLauncher implements Launcher {
  constructor(private readonly world: World) {}

  async create({ name, container, mounts, token, folder, port, ...launch }: Launch): Promise<Service> {
    const onHost = (text: string): string => withHostPaths(text, mounts);
    for (const { hostPath } of mounts.filter(({ readOnly }) => readOnly)) {
      for (const file of await readdir(hostPath)) {
        const path = join(hostPath, file);
        await writeFile(path, onHost(await readFile(path, "utf8")));
      }
    }
    const servers = await Promise.all([findProgram("nats-server"), findProgram("redis-server")]);
    const env = {
      ...Object.fromEntries(Object.entries(launch.env).map(([key, value]) => [key, onHost(value)])),
      TMPDIR: folder,
      PATH: [...servers.map(dirname), process.env.PATH].join(":"),
      FLOTILLA_KUBECONFIG: token && (await this.world.kubeconfigFor({ token })),
    };
    const build = container.image.endsWith(`:${RELEASED_TAG}`) ? "released" : "current";
    const [command = "", ...first] = launch.command?.map(onHost) ?? [await commandOf(build)];
    const args = [...first, ...launch.args.map(onHost)];
    const spec = { name, scheme: "http", port: port ?? 0, folder, command, args, env };
    return new Service(port === undefined ? { ...spec, isReady: undefined } : spec);
  }
}

function withHostPaths(text: string, mounts: readonly Mount[]): string {
  return text.replaceAll(/(?<![\w./:-])\/[\w./-]+/g, (path) => {
    const mount = mounts.findLast(({ mountPath }) => `${path}/`.startsWith(`${mountPath}/`));
    return mount ? mount.hostPath + path.slice(mount.mountPath.length) : path;
  });
}
