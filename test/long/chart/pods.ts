import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { KubeObject } from "@flotilla/proto";
import { freePort, LOOPBACK, type Service, scratchFolder } from "@flotilla/sandbox";
import type { World } from "../../support/world.ts";
import type { Container, Launcher, PodSpec, Probe, Variable, Volume } from "./launcher.ts";
import { ProcessLauncher } from "./process-launcher.ts";

export type { Container, Launch, Launcher, PodSpec } from "./launcher.ts";

/** A pod whose volumes exist, by name. */
type Pod = { readonly name: string; readonly spec: PodSpec; readonly folders: ReadonlyMap<string, string> };

/** Told of each container just before it starts. */
type OnContainer = (container: Container, service: Service) => void;

/**
 * Runs a release's pods on this machine, with their own commands, variables, volumes and tokens.
 * Addresses become loopback ports, which a pod keeps when it is started again under its name.
 */
export class LocalPods {
  /** What a kubelet would ask of the pods that were started. */
  readonly httpProbes: string[] = [];
  /** By `pod:port`. */
  readonly #ports = new Map<string, Promise<number>>();

  constructor(
    private readonly world: World,
    private readonly launcher: Launcher = new ProcessLauncher(world),
  ) {}

  /** Starts one pod of a Deployment or StatefulSet, with empty volumes, and returns its first container. */
  start(workload: KubeObject, index = 0): Promise<Service> {
    const { template } = workload.spec as { template: { spec: PodSpec } };
    return this.startPod(`${workload.metadata.name}-${index}`, template.spec);
  }

  /** Runs the init containers to their end, and then starts the others. */
  async startPod(name: string, spec: PodSpec, onContainer?: OnContainer): Promise<Service> {
    const folders = new Map<string, string>();
    for (const volume of spec.volumes ?? [])
      if (!volume.projected) folders.set(volume.name, await this.#writeVolume(volume, name));
    const run = async (container: Container): Promise<Service> => {
      const service = await this.#create({ name, spec, folders }, container);
      onContainer?.(container, service);
      return this.world.adopt(service).start();
    };
    for (const container of spec.initContainers ?? []) {
      const service = await run(container);
      await service.exited;
      if (service.exitStatus !== 0)
        throw new Error(`${service.name} ended with ${service.exitStatus}:\n${service.logs(15)}`);
    }
    const [main, ...sidecars] = spec.containers;
    for (const probe of [main.startupProbe, main.livenessProbe, main.readinessProbe]) {
      const url = await this.probeUrl(name, main, probe);
      if (url) this.httpProbes.push(url);
    }
    const [service] = await Promise.all([run(main), ...sidecars.map(run)]);
    return service;
  }

  /** The loopback port that stands for a port of a pod. */
  portOf(podName: string, port: number): Promise<number> {
    // Redis has one pod, and is reached by the name of its Service.
    const key = `${podName.replace(/-redis-.*/, "-redis")}:${port}`;
    const local = this.#ports.get(key) ?? freePort();
    this.#ports.set(key, local);
    return local;
  }

  /** Undefined unless it is an HTTP probe. */
  async probeUrl(podName: string, { ports }: Container, probe?: Probe): Promise<string | undefined> {
    const port = ports?.find(({ name }) => name === probe?.httpGet?.port)?.containerPort;
    if (port === undefined) return undefined;
    return `http://${LOOPBACK}:${await this.portOf(podName, port)}${probe?.httpGet?.path}`;
  }

  async environmentOf(podName: string, container: Container): Promise<Record<string, string>> {
    const env: Record<string, string> = {};
    for (const variable of container.env ?? []) {
      const value = await this.#valueOf(variable, podName);
      if (value !== undefined) env[variable.name] = await this.#localAddresses(expand(value, env), podName);
    }
    return env;
  }

  async #create({ name, spec, folders }: Pod, container: Container): Promise<Service> {
    const env = await this.environmentOf(name, container);
    const resolve = (words: readonly string[]): Promise<string[]> =>
      Promise.all(words.map((word) => this.#localAddresses(expand(word, env), name)));
    const ports: Record<string, number> = {};
    for (const port of container.ports ?? []) ports[port.name] = await this.portOf(name, port.containerPort);
    const volumeMounts = container.volumeMounts ?? [];
    const hasToken = spec.automountServiceAccountToken || volumeMounts.some((one) => !folders.has(one.name));
    return this.launcher.create({
      name: container === spec.containers[0] ? name : `${name}-${container.name}`,
      pod: spec,
      container,
      command: container.command && (await resolve(container.command)),
      args: await resolve(container.args ?? []),
      env,
      mounts: volumeMounts.flatMap(({ name: volume, mountPath, subPath = "", readOnly = false }) => {
        const folder = folders.get(volume);
        return folder ? [{ mountPath, hostPath: join(folder, subPath), readOnly }] : [];
      }),
      token: hasToken
        ? await serviceAccountToken(this.world, spec.serviceAccountName ?? "default")
        : undefined,
      folder: scratchFolder(container.name),
      ports,
      port: Object.values(ports)[0],
    });
  }

  async #writeVolume({ name, configMap, secret }: Volume, podName: string): Promise<string> {
    const folder = scratchFolder(name);
    const files =
      (configMap && (await this.#dataOf("ConfigMap", configMap.name, configMap.optional))) ??
      (secret && (await this.#dataOf("Secret", secret.secretName, secret.optional)));
    for (const [file, text] of Object.entries(files ?? {}))
      await writeFile(join(folder, file), await this.#localAddresses(text, podName));
    return folder;
  }

  async #localAddresses(text: string, self: string): Promise<string> {
    let result = text;
    for (const [address, host = "", port] of text.matchAll(
      /(0\.0\.0\.0|[\w-]+-(?:nats|redis)[\w.-]*):(\d+)/g,
    )) {
      const pod = host === "0.0.0.0" ? self : host.replace(/\..*/, "");
      result = result.replace(address, `${LOOPBACK}:${await this.portOf(pod, Number(port))}`);
    }
    if (!result.includes("port 6379")) return result;
    return result.replace("0.0.0.0", LOOPBACK).replace("6379", `${await this.portOf(self, 6379)}`);
  }

  async #valueOf({ value, valueFrom }: Variable, podName: string): Promise<string | undefined> {
    const reference = valueFrom?.secretKeyRef ?? valueFrom?.configMapKeyRef;
    if (!reference) return valueFrom ? podName : (value ?? "");
    const { name, key, optional } = reference;
    const found = (await this.#dataOf(valueFrom?.secretKeyRef ? "Secret" : "ConfigMap", name, optional))[key];
    if (found === undefined && !optional) throw new Error(`${name} has no key ${key}`);
    return found;
  }

  async #dataOf(
    kind: "Secret" | "ConfigMap",
    name: string,
    optional = false,
  ): Promise<Record<string, string>> {
    const { objects, namespace } = this.world;
    const object = await objects.find<{ data?: Record<string, string> }>(kind, namespace, name);
    if (!object && !optional) throw new Error(`There is no ${kind} ${name}`);
    const entries = Object.entries(object?.data ?? {});
    return Object.fromEntries(entries.map(([key, text]) => [key, kind === "Secret" ? atob(text) : text]));
  }
}

/** Fills in `$(NAME)` as Kubernetes does, which leaves an unknown name as it is. */
function expand(text: string, env: Readonly<Record<string, string>>): string {
  return text.replaceAll(/\$\((\w+)\)/g, (reference, name: string) => env[name] ?? reference);
}

export async function serviceAccountToken({ objects, namespace }: World, account: string): Promise<string> {
  const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${account}/token`;
  const body = { apiVersion: "authentication.k8s.io/v1", kind: "TokenRequest", spec: {} };
  return (await objects.client.json<{ status: { token: string } }>({ method: "POST", path, body })).status
    .token;
}
