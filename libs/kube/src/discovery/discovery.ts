import { splitApiVersion } from "@flotilla/proto";
import { abortable, describeError, digestOfText, Semaphore, WeakValues } from "@flotilla/runtime";
import { parseJson } from "../client/body.ts";
import type { KubeClient } from "../client/client.ts";
import { KubeError } from "../errors.ts";
import { Catalog, type GroupVersion, keepKnownTypes, type ServedType } from "./catalog.ts";
import { fromAggregated, fromResourceList, legacyApiVersions, type RootDocument } from "./documents.ts";

interface Root {
  readonly etag: string | undefined;
  readonly groupVersions: readonly GroupVersion[];
}

const ACCEPT = ["v2", "v2beta1"]
  .map((version) => `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList,`)
  .join("")
  .concat("application/json");
const TIMEOUT_MS = 15_000;
const LEGACY_CONCURRENCY = 8;

/** A fleet's clusters mostly offer the same kinds, so equal answers and catalogs are held once. */
const answers = new WeakValues<string, readonly GroupVersion[]>();
const catalogs = new WeakValues<string, Catalog>();

function digestOf(groupVersions: readonly GroupVersion[]): string {
  return digestOfText(JSON.stringify(groupVersions));
}

/** Finds out which kinds a server offers: two requests, answered with 304 while nothing changes. */
export class Discovery {
  #catalog: Catalog | undefined;
  readonly #roots = new Map<string, Root>();
  #running: Promise<Catalog> | undefined;
  #next: Promise<Catalog> | undefined;

  /** `signal` ends the requests, which all callers share. */
  constructor(
    private readonly client: KubeClient,
    private readonly signal: AbortSignal,
  ) {}

  /** The latest answer. It is the same object for as long as nothing changes. */
  get catalog(): Catalog | undefined {
    return this.#catalog;
  }

  /** Asks the server, in a request that starts after this call. A failure leaves `catalog` as it was. */
  refresh(signal: AbortSignal = this.signal): Promise<Catalog> {
    if (!this.#running) return abortable(this.#start(), signal);
    const startNext = (): Promise<Catalog> => {
      this.#next = undefined;
      return this.#running ?? this.#start();
    };
    this.#next ??= this.#running.then(startNext, startNext);
    return abortable(this.#next, signal);
  }

  /** Finds a kind, asking the server again if it is not known. Undefined means that it is not served. */
  async resolve(apiVersion: string, kind: string, signal?: AbortSignal): Promise<ServedType | undefined> {
    const { group, version } = splitApiVersion(apiVersion);
    const known = this.#catalog?.find(group, kind, version);
    if (known) return known;
    const catalog = await this.refresh(signal);
    const [type, failure] = [catalog.find(group, kind, version), catalog.failureOf(group)];
    if (!type && failure) throw new KubeError("ServerError", failure);
    return type;
  }

  #start(): Promise<Catalog> {
    this.#running = this.#load().finally(() => {
      this.#running = undefined;
    });
    return this.#running;
  }

  async #load(): Promise<Catalog> {
    const roots = await Promise.all(
      ["/api", "/apis"].map(async (path) => [path, await this.#loadRoot(path)] as const),
    );
    if (this.#catalog && roots.every(([path, root]) => root === this.#roots.get(path))) return this.#catalog;
    for (const [path, root] of roots) this.#roots.set(path, root);
    const answer = roots.flatMap(([, root]) => root.groupVersions);
    const groupVersions = keepKnownTypes(answer, this.#catalog?.groupVersions ?? []);
    this.#catalog = catalogs.share(digestOf(groupVersions), () => new Catalog(groupVersions));
    return this.#catalog;
  }

  async #loadRoot(path: string): Promise<Root> {
    const known = this.#roots.get(path);
    const headers = { accept: ACCEPT, ...(known?.etag && { "if-none-match": known.etag }) };
    const response = await this.client.send({
      path,
      headers,
      signal: this.signal,
      timeoutMs: TIMEOUT_MS,
      retries: 1,
    });
    if (response.status === 304 && known) return known;
    const document = parseJson<RootDocument>(response.body.toString(), path);
    if (document.kind === "APIGroupDiscoveryList") {
      const groupVersions = fromAggregated(document.items ?? []);
      return {
        etag: response.headers.etag,
        groupVersions: answers.share(digestOf(groupVersions), () => groupVersions),
      };
    }
    if (!document.versions && !document.groups) {
      throw new KubeError(
        "BadResponse",
        `${this.client.connection.server} does not answer as a Kubernetes API server`,
      );
    }
    const limit = new Semaphore(LEGACY_CONCURRENCY);
    const loads = legacyApiVersions(document).map((name) =>
      limit.run(this.signal, () => this.#loadLegacy(path, name)),
    );
    return { etag: undefined, groupVersions: await Promise.all(loads) };
  }

  async #loadLegacy(root: string, apiVersion: string): Promise<GroupVersion> {
    try {
      const options = { signal: this.signal, timeoutMs: TIMEOUT_MS, retries: 1 };
      return fromResourceList(
        apiVersion,
        await this.client.getJson<object>(`${root}/${apiVersion}`, options),
      );
    } catch (error) {
      const failure = `the API ${apiVersion} does not answer: ${describeError(error)}`;
      return { ...splitApiVersion(apiVersion), types: [], failure };
    }
  }
}
