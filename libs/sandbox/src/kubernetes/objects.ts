import { Discovery, KubeClient, type PatchOptions, type ResourceType } from "@flotilla/kube";
import type { KubeObject, ObjectMeta } from "@flotilla/proto";
import { childScope } from "@flotilla/runtime";
import type { ApiAccess } from "./access.ts";

export const SANDBOX_USER_AGENT = "flotilla-sandbox";
const TIMEOUT_MS = 60_000;

type Live = KubeObject & { metadata: ObjectMeta & { name: string } };

/**
 * Reads and writes objects by the name of their kind: `Deployment`, or `Widget.example.com` where the
 * group matters. The namespace of a cluster-scoped object, and "all namespaces", are "".
 */
export class Objects {
  /** For whatever the methods here do not cover. */
  readonly client: KubeClient;
  readonly #scope = childScope();
  readonly #discovery: Discovery;

  constructor({ server, token, certificate }: ApiAccess) {
    this.client = new KubeClient(
      { server, tls: { ca: certificate }, auth: { kind: "token", token } },
      {
        userAgent: SANDBOX_USER_AGENT,
        timeoutMs: TIMEOUT_MS,
        writeTimeoutMs: TIMEOUT_MS,
        pingTimeoutMs: TIMEOUT_MS,
      },
    );
    this.#discovery = new Discovery(this.client, this.#scope.signal);
  }

  /** Aborts on `close`. */
  get signal(): AbortSignal {
    return this.#scope.signal;
  }

  async typeOf(kind: string): Promise<ResourceType> {
    const find = (): ResourceType | undefined =>
      this.#discovery.catalog
        ?.preferred()
        .find((type) => kind === type.kind || kind === `${type.kind}.${type.group}`);
    if (!find()) await this.#discovery.refresh();
    return find() ?? notServed(kind);
  }

  async create<T extends Live = Live>(object: KubeObject, namespace?: string): Promise<T> {
    return this.client.create<T>(await this.#typeFor(object), inNamespace(object, namespace));
  }

  /** A forced server-side apply. */
  async apply<T = Live>(object: KubeObject, namespace?: string): Promise<T> {
    const options = { fieldManager: SANDBOX_USER_AGENT, force: true };
    return this.client.apply<T>(await this.#typeFor(object), inNamespace(object, namespace), options);
  }

  async get<T = Live>(kind: string, namespace: string, name: string): Promise<T> {
    return this.client.get<T>(await this.typeOf(kind), { namespace, name });
  }

  /** Undefined if there is no such object. */
  async find<T = Live>(kind: string, namespace: string, name: string): Promise<T | undefined> {
    return this.client.find<T>(await this.typeOf(kind), { namespace, name });
  }

  async list<T extends Live = Live>(kind: string, namespace: string, labelSelector?: string): Promise<T[]> {
    return (await this.client.list<T>(await this.typeOf(kind), { namespace, labelSelector })).items;
  }

  /** A merge patch, unless `options` says otherwise. */
  async patch<T = Live>(
    kind: string,
    namespace: string,
    name: string,
    patch: object,
    options?: PatchOptions,
  ): Promise<T> {
    return this.client.patch<T>(await this.typeOf(kind), { namespace, name }, patch, options);
  }

  /** Does not wait for the object to go. One that is already gone is not an error. */
  async delete(kind: string, namespace: string, name: string): Promise<void> {
    await this.client.delete(await this.typeOf(kind), { namespace, name }, { propagation: "Background" });
  }

  close(): void {
    this.#scope.abort();
    this.client.close();
  }

  async #typeFor({ apiVersion, kind }: KubeObject): Promise<ResourceType> {
    return (await this.#discovery.resolve(apiVersion, kind)) ?? notServed(`${kind} of ${apiVersion}`);
  }
}

function inNamespace(object: KubeObject, namespace: string | undefined): KubeObject {
  return namespace ? { ...object, metadata: { ...object.metadata, namespace } } : object;
}

function notServed(kind: string): never {
  throw new Error(`The API server does not serve ${kind}`);
}
