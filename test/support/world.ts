import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { type ResourceTree, resourceTreeKey } from "@flotilla/proto";
import {
  type ApiAccess,
  type ControlPlaneAccess,
  clusterFields,
  FaultProxy,
  type FaultProxyOptions,
  type GitRepository,
  type GitServer,
  type NatsOptions,
  type NatsServer,
  namespaceManifest,
  Objects,
  projectManifest,
  purgeObjects,
  type RedisOptions,
  type Server,
  scratchFolder,
  secretManifest,
  settingsManifest,
  startGitServer,
  startNats,
  startRedis,
  startTcpProxy,
  type TcpProxy,
  Teardown,
  writeKubeconfig,
} from "@flotilla/sandbox";
import { Redis } from "ioredis";
import { Applications, describeApp } from "./applications.ts";
import { Argo } from "./argo.ts";
import { FlotillaProcesses } from "./processes.ts";
import { isSharedPlane, sharedPlane } from "./stack.ts";

/** On a world's hub namespace: the id of the process that made it. */
export const WORLD_OWNER_LABEL = "flotilla/test-process";

const LOG_LINES_SHOWN = 40;

export interface WorldOptions {
  /** Default: the shared one. */
  readonly plane?: ControlPlaneAccess;
  /** How many to register, named `cluster-1` and up. Default: one. */
  readonly clusters?: number;
  /** The data of `argocd-cm`. */
  readonly settings?: Record<string, string>;
  readonly nats?: NatsOptions;
  readonly redis?: RedisOptions;
}

export interface ClusterOptions {
  /** The address and credentials to register, such as a fault proxy's. Default: a new address of `plane`. */
  readonly via?: ApiAccess;
  /** Where the cluster really is. Default: the world's own control plane. */
  readonly plane?: ControlPlaneAccess;
  /**
   * Leaves `namespaces` out of the Secret. The controller then sees every world on that control plane,
   * so name its apps with `world.unique`, or two worlds would prune each other's objects.
   */
  readonly clusterWide?: boolean;
  /** More fields for the Secret, such as `shard`, `project` or `namespaces`. */
  readonly fields?: Record<string, string>;
  readonly labels?: Record<string, string>;
}

export interface WorldCluster {
  /** Also the name of its Secret. */
  readonly name: string;
  readonly server: string;
  /** Exists already. */
  readonly namespace: string;
  /** Goes straight to the API server, past any proxy. */
  readonly objects: Objects;
}

interface WorldServers {
  readonly nats: NatsServer;
  readonly redis: Server;
  readonly git: GitServer;
  readonly repo: GitRepository;
}

/**
 * All that one Flotilla installation needs, apart from other worlds on the same control plane: a hub
 * namespace, registered clusters, NATS, Redis and Git. Git and the clusters' addresses are served by
 * this process, so never block it (as `spawnSync` does) while something uses them.
 */
export class World {
  /** The hub namespace. Closing removes every object whose name, namespace or API group contains it. */
  readonly namespace = `w${randomBytes(4).toString("hex")}`;
  readonly folder = scratchFolder("world");
  /** An administrator's, with the hub namespace as its default. */
  readonly kubeconfig = join(this.folder, "kubeconfig");
  readonly plane: ControlPlaneAccess;
  readonly objects: Objects;
  readonly nats: NatsServer;
  readonly redis: Server;
  readonly git: GitServer;
  /** Empty at first, on branch `main`. */
  readonly repo: GitRepository;
  readonly clusters: WorldCluster[] = [];
  readonly apps = new Applications(this);
  readonly flotilla = new FlotillaProcesses(this);
  readonly argo = new Argo(this);
  /** For whatever else should end with the world. */
  readonly teardown = new Teardown();
  /** Each is awaited before a cluster is registered. */
  readonly beforeCluster: ((cluster: WorldCluster) => Promise<void>)[] = [];
  /** By URL. */
  readonly tcpProxies = new Map<string, TcpProxy>();
  /** Those of Flotilla and Argo CD, ended ones included. */
  readonly processes: Server[] = [];
  readonly #planes = new Map<string, Objects>();

  static async create(options: WorldOptions = {}): Promise<World> {
    const plane = options.plane ?? sharedPlane();
    const [nats, redis, git] = await Promise.all([
      startNats(options.nats),
      startRedis(options.redis),
      startGitServer(),
    ]);
    const world = new World(plane, { nats, redis, git, repo: await git.createRepository("apps") });
    try {
      await world.#prepareHub(options.settings);
      for (let index = 1; index <= (options.clusters ?? 1); index++)
        await world.addCluster(`cluster-${index}`);
      return world;
    } catch (error) {
      await world.close().catch(() => {});
      throw error;
    }
  }

  private constructor(plane: ControlPlaneAccess, { nats, redis, git, repo }: WorldServers) {
    this.plane = plane;
    this.objects = this.#objectsOf(plane);
    this.nats = this.teardown.own(nats);
    this.redis = this.teardown.own(redis);
    this.git = this.teardown.own(git);
    this.repo = repo;
  }

  /** The first cluster. */
  get cluster(): WorldCluster {
    if (!this.clusters[0]) throw new Error("This world has no cluster");
    return this.clusters[0];
  }

  /** A name that no other world has, for namespaces, cluster-scoped objects and API groups. */
  unique(name: string): string {
    return `${this.namespace}-${name}`;
  }

  /** Registers a cluster, limited to a new namespace of its own. */
  async addCluster(name: string, options: ClusterOptions = {}): Promise<WorldCluster> {
    const { plane = this.plane, clusterWide, labels } = options;
    const access = options.via ?? { ...plane, server: (await this.tcpProxy(plane.server)).url };
    const cluster = {
      name,
      server: access.server,
      namespace: this.unique(name),
      objects: this.#objectsOf(plane),
    };
    const scope: Record<string, string> = clusterWide ? {} : { namespaces: cluster.namespace };
    const fields = { ...clusterFields(name, access), ...scope, ...options.fields };
    for (const prepare of this.beforeCluster) await prepare(cluster);
    await cluster.objects.apply(namespaceManifest(cluster.namespace));
    await this.objects.apply(secretManifest("cluster", { name, namespace: this.namespace, labels }, fields));
    this.clusters.push(cluster);
    return cluster;
  }

  /** Pass its `access` to `addCluster` as `via`, or to `kubeconfigFor`. */
  async faultProxy(options: FaultProxyOptions & { plane?: ControlPlaneAccess } = {}): Promise<FaultProxy> {
    return this.teardown.own(await FaultProxy.start(options.plane ?? this.plane, options));
  }

  /** Another address for NATS, Redis or an API server, which can be partitioned. */
  async tcpProxy(targetUrl: string): Promise<TcpProxy> {
    const proxy = this.teardown.own(await startTcpProxy(targetUrl));
    this.tcpProxies.set(proxy.url, proxy);
    return proxy;
  }

  /** A kubeconfig for the hub through another address, or as another user. */
  kubeconfigFor(access: Partial<ApiAccess>): Promise<string> {
    const file = join(this.folder, `kubeconfig-${randomBytes(4).toString("hex")}`);
    return writeKubeconfig(file, { ...this.plane, ...access }, this.namespace);
  }

  /** Replaces the data of `argocd-cm`, or of another of Argo CD's ConfigMaps. */
  async configure(data: Record<string, string>, name = "argocd-cm"): Promise<void> {
    await this.objects.apply(settingsManifest(this.namespace, name, data));
  }

  /** Creates or replaces a project that allows everything, unless `spec` says otherwise. */
  async project(name: string, spec?: object): Promise<void> {
    await this.objects.apply(projectManifest(this.namespace, name, spec));
  }

  /** A gzipped JSON value from Redis, as the UIs read it. */
  async view<T>(key: string): Promise<T | undefined> {
    const client = new Redis(this.redis.url, { retryStrategy: null, commandTimeout: 30_000 });
    client.on("error", () => {});
    const value = await client.getBuffer(key).finally(() => client.disconnect());
    return value ? (JSON.parse(gunzipSync(value).toString()) as T) : undefined;
  }

  tree(appName: string): Promise<ResourceTree | undefined> {
    return this.view<ResourceTree>(resourceTreeKey(appName, "gzip"));
  }

  /** Ends the process with the world, and includes its log in `diagnostics`. */
  adopt<T extends Server>(server: T): T {
    this.processes.push(server);
    return this.teardown.own(server);
  }

  /** The state of the apps and the end of each process's log. */
  async diagnostics(): Promise<string> {
    const logs = this.processes.map(
      (one) =>
        `--- ${one.name} (${one.running ? "running" : `ended: ${one.exitStatus}`})\n${one.logs(LOG_LINES_SHOWN)}`,
    );
    const apps = await this.apps.list().then(
      (list) => list.slice(0, LOG_LINES_SHOWN).map(describeApp),
      (error: unknown) => [`${error}`],
    );
    return [...logs, `--- apps in ${this.namespace}`, ...apps].join("\n");
  }

  close(): Promise<void> {
    return this.teardown.close();
  }

  #objectsOf(plane: ControlPlaneAccess): Objects {
    const known = this.#planes.get(plane.etcdUrl);
    if (known) return known;
    const objects = this.teardown.own(new Objects(plane));
    this.#planes.set(plane.etcdUrl, objects);
    // Any other control plane is a test's own, and goes away whole.
    if (isSharedPlane(plane)) this.teardown.defer(() => purgeObjects(plane.etcdUrl, this.namespace));
    return objects;
  }

  async #prepareHub(settings: Record<string, string> = {}): Promise<void> {
    const metadata = { name: this.namespace, labels: { [WORLD_OWNER_LABEL]: `${process.pid}` } };
    await this.objects.create({ ...namespaceManifest(this.namespace), metadata });
    await Promise.all([
      this.configure(settings),
      this.project("default"),
      writeKubeconfig(this.kubeconfig, this.plane, this.namespace),
    ]);
  }
}
