import {
  type Application,
  type ApplicationSource,
  type ApplicationSpec,
  ARGO_API_VERSION,
  ArgoAnnotation,
  type HealthStatus,
  type KubeObject,
  type OperationPhase,
  type SyncOperation,
  type SyncPolicy,
  type SyncStatus,
} from "@flotilla/proto";
import { type WaitOptions, waitFor } from "@flotilla/sandbox";
import type { World, WorldCluster } from "./world.ts";

export const AUTOMATED: SyncPolicy = { automated: { prune: true, selfHeal: true } };

export interface AppOptions {
  /** Default: the world's first. */
  readonly cluster?: Pick<WorldCluster, "server" | "namespace">;
  /** Laid over the default: the world's repository, branch `main`, and the app's name as the path. */
  readonly source?: Partial<ApplicationSource>;
  /** Default: automated, with prune and self-heal. Pass `{}` for a manual app. */
  readonly syncPolicy?: SyncPolicy;
  /** Laid over the rest of the spec. */
  readonly spec?: Partial<ApplicationSpec>;
  readonly metadata?: KubeObject["metadata"];
}

/** Every field that is given must hold. */
export interface AppState {
  readonly sync?: SyncStatus;
  readonly health?: HealthStatus;
  readonly revision?: string;
  /** Of the last operation. A final phase also means that no other operation is requested. */
  readonly phase?: OperationPhase;
  /** Matches a condition, written as `Type: message`. */
  readonly condition?: RegExp;
}

export type AppCheck = AppState | ((app: Application) => boolean | undefined);

function conditionsOf(app: Application): string[] {
  return (app.status?.conditions ?? []).map(({ type, message }) => `${type}: ${message}`);
}

export function isInState(app: Application, check: AppCheck): boolean {
  if (typeof check === "function") return check(app) === true;
  const { sync, health, operationState } = app.status ?? {};
  const { condition, phase } = check;
  const underWay = phase === "Running" || phase === "Terminating";
  return (
    (!check.sync || sync?.status === check.sync) &&
    (!check.health || health?.status === check.health) &&
    (!check.revision || sync?.revision === check.revision) &&
    (!phase || (operationState?.phase === phase && (underWay || !app.operation))) &&
    (!condition || conditionsOf(app).some((text) => condition.test(text)))
  );
}

export function describeApp(app: Application): string {
  const { sync, health, operationState } = app.status ?? {};
  const operation = operationState
    ? `operation ${operationState.phase}: ${operationState.message}`
    : "no operation";
  const parts = [
    `${sync?.status} at ${sync?.revision}`,
    `health ${health?.status}`,
    operation,
    ...conditionsOf(app),
  ];
  return `${app.metadata.name}: ${parts.join("; ")}`;
}

/** The Applications in a world's hub namespace. */
export class Applications {
  readonly #world: World;

  constructor(world: World) {
    this.#world = world;
  }

  manifest(name: string, options: AppOptions = {}): KubeObject {
    const { server, namespace } = options.cluster ?? this.#world.cluster;
    const source = { repoURL: this.#world.repo.url, targetRevision: "main", path: name, ...options.source };
    return {
      apiVersion: ARGO_API_VERSION,
      kind: "Application",
      metadata: { name, namespace: this.#world.namespace, ...options.metadata },
      spec: {
        project: "default",
        destination: { server, namespace },
        source: options.spec?.sources ? undefined : source,
        syncPolicy: options.syncPolicy ?? AUTOMATED,
        ...options.spec,
      },
    };
  }

  create(name: string, options?: AppOptions): Promise<Application> {
    return this.#world.objects.create<Application>(this.manifest(name, options));
  }

  get(name: string): Promise<Application> {
    return this.#world.objects.get<Application>("Application", this.#world.namespace, name);
  }

  list(): Promise<Application[]> {
    return this.#world.objects.list<Application>("Application", this.#world.namespace);
  }

  /** A merge patch. */
  patch(name: string, patch: object): Promise<Application> {
    return this.#world.objects.patch<Application>("Application", this.#world.namespace, name, patch);
  }

  delete(name: string): Promise<void> {
    return this.#world.objects.delete("Application", this.#world.namespace, name);
  }

  /** Asks for a refresh as Argo CD's server does, without waiting for it. */
  requestRefresh(name: string, type: "normal" | "hard" = "normal"): Promise<Application> {
    return this.patch(name, { metadata: { annotations: { [ArgoAnnotation.refresh]: type } } });
  }

  /** Asks for a refresh and waits until the controller has answered it. */
  async refresh(name: string, type?: "normal" | "hard"): Promise<Application> {
    await this.requestRefresh(name, type);
    return this.waitFor(name, (app) => app.metadata.annotations?.[ArgoAnnotation.refresh] === undefined);
  }

  /** Asks for a sync as Argo CD's server does, without waiting for it. */
  requestSync(name: string, sync: SyncOperation = {}): Promise<Application> {
    const operation = { sync, initiatedBy: { username: "test" } };
    return this.patch(name, { operation, status: { operationState: null } });
  }

  /** Asks for a sync and waits until it has ended, well or not. */
  async sync(name: string, sync?: SyncOperation): Promise<Application> {
    await this.requestSync(name, sync);
    return this.waitFor(
      name,
      (app) => !app.operation && app.status?.operationState?.finishedAt !== undefined,
    );
  }

  /** Default: Synced and Healthy. A timeout says what state the app was in. */
  waitFor(
    name: string,
    check: AppCheck = { sync: "Synced", health: "Healthy" },
    options?: WaitOptions,
  ): Promise<Application> {
    const wanted = typeof check === "function" ? `${check}` : Object.values(check).join(", ");
    const probe = async (): Promise<Application> => {
      const app = await this.get(name);
      if (isInState(app, check)) return app;
      throw new Error(describeApp(app));
    };
    return waitFor(`app ${name} to be ${wanted}`, probe, options);
  }
}
