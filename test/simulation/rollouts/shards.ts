import {
  type Application,
  ArgoAnnotation,
  type HealthStatus,
  isUnfinished,
  kubeTime,
  type Operation,
} from "@flotilla/proto";
import type { Random } from "../random.ts";

/** What a commit holds for one app. `degrades` applies and turns Degraded; `fails` cannot be applied. */
export interface Content {
  readonly version: number;
  readonly flaw?: "degrades" | "fails";
}

/** The commits of one branch, oldest first. A commit's revision is `r` and its index. */
export type Branch = readonly Readonly<Record<string, Content>>[];

/** One app's cluster, and the shard that serves it. */
export class ServedCluster {
  isUnreachable = false;
  isSick = false;
  /** Its shard is down, so its status stands still. */
  isUnserved = false;
  #seen: number | undefined;
  #deployed: (Content & { readonly path: string | undefined; readonly readyAtMs: number }) | undefined;

  constructor(
    readonly name: string,
    private readonly branch: Branch,
    private readonly random: Random,
  ) {}

  #content(revision: string | undefined): Content {
    const content = this.branch[Number(revision?.slice(1))]?.[this.name];
    if (!content) throw new Error(`${this.name} was told to deploy ${revision}, which does not exist`);
    return content;
  }

  /** Whether the cluster holds what a revision has at a path. */
  holds(revision: string, path: string | undefined): boolean {
    return this.#deployed?.version === this.#content(revision).version && this.#deployed.path === path;
  }

  /** The Application after one reconcile. */
  reconcile(before: Application, wallMs: number): Application {
    const now = kubeTime(wallMs);
    const { [ArgoAnnotation.refresh]: refresh, ...annotations } = before.metadata.annotations ?? {};
    if (refresh || this.#seen === undefined || this.random.chance(0.05)) this.#seen = this.branch.length - 1;
    const app = this.isUnreachable ? before : this.#operate(before, wallMs);
    const { source, destination } = app.spec;
    const revision = this.isUnreachable ? undefined : `r${this.#seen}`;
    const status = !revision ? "Unknown" : this.holds(revision, source?.path) ? "Synced" : "OutOfSync";
    const health = this.#health(wallMs);
    const isDated = refresh || revision !== before.status?.sync?.revision;
    return {
      ...app,
      metadata: {
        ...app.metadata,
        annotations: Object.keys(annotations).length > 0 ? annotations : undefined,
      },
      status: {
        ...app.status,
        sync: { status, revision, comparedTo: { source, destination } },
        health:
          app.status?.health?.status === health
            ? app.status.health
            : { status: health, lastTransitionTime: now },
        reconciledAt: isDated ? now : app.status?.reconciledAt,
      },
    };
  }

  #health(wallMs: number): HealthStatus {
    if (this.isUnreachable) return "Unknown";
    if (!this.#deployed) return "Missing";
    if (wallMs < this.#deployed.readyAtMs) return "Progressing";
    return this.isSick || this.#deployed.flaw ? "Degraded" : "Healthy";
  }

  #operate(app: Application, wallMs: number): Application {
    const now = kubeTime(wallMs);
    const { operation, status = {} } = app;
    if (!operation) return app;
    const { revision = "", source }: NonNullable<Operation["sync"]> = operation.sync ?? {};
    const state = status.operationState;
    if (!state || !isUnfinished(state)) {
      const operationState = {
        operation,
        phase: "Running" as const,
        startedAt: now,
        syncResult: { revision, source },
      };
      return { ...app, status: { ...status, operationState } };
    }
    const content = this.#content(revision);
    const hasFailed = state.phase === "Terminating" || content.flaw === "fails";
    const history = status.history ?? [];
    if (!hasFailed)
      this.#deployed = {
        ...content,
        path: source?.path,
        readyAtMs: wallMs + this.random.integer(0, 2) * 1000,
      };
    return {
      ...app,
      operation: undefined,
      status: {
        ...status,
        operationState: { ...state, phase: hasFailed ? "Failed" : "Succeeded", finishedAt: now },
        history: hasFailed
          ? history
          : [...history, { id: history.length, revision, source, deployedAt: now }],
      },
    };
  }
}
