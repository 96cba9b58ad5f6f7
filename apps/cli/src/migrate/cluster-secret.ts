import type { RawSecret } from "@flotilla/hub";
import { isKubeError, Kinds } from "@flotilla/kube";
import {
  type ApiMigration,
  type ApiMigrationCluster,
  ArgoAnnotation,
  type Cluster,
  HANDOVER_ANNOTATION,
  isPaused,
  isTaken,
  MANAGED_ANNOTATION,
  SECRET_TYPE_LABEL,
} from "@flotilla/proto";
import { inClusterSecret } from "../cluster/registered.ts";
import { unavailable } from "../program/errors.ts";
import type { Handover } from "./handover.ts";

/** What a cluster's annotations say. While it is being taken or released, neither controller serves it. */
export type Stage = "argocd" | "taking" | "flotilla" | "releasing" | "paused";

export const IN_CLUSTER_LABELS = { [SECRET_TYPE_LABEL]: "cluster" };
const MAX_CONFLICTS = 10;

function stageOf(annotations: Readonly<Record<string, string>> = {}): Stage {
  if (isTaken(annotations)) return "flotilla";
  if (!isPaused(annotations)) return "argocd";
  const moving = annotations[HANDOVER_ANNOTATION];
  return moving === "taking" || moving === "releasing" ? moving : "paused";
}

function annotationsFor(stage: Exclude<Stage, "paused">): Record<string, string | null> {
  return {
    [ArgoAnnotation.skipReconcile]: stage === "argocd" ? null : "true",
    [MANAGED_ANNOTATION]: stage === "flotilla" ? "true" : null,
    [HANDOVER_ANNOTATION]: stage === "taking" || stage === "releasing" ? stage : null,
  };
}

/** Moves one cluster's Secret from stage to stage, and stops if anybody else has moved it meanwhile. */
export class ClusterSecret {
  #stage: Stage;
  #name: string | undefined;

  constructor(
    private readonly handover: Handover,
    readonly cluster: Cluster,
  ) {
    this.#stage = stageOf(cluster.annotations);
    this.#name = cluster.secretName;
  }

  get stage(): Stage {
    return this.#stage;
  }

  /** The cluster as the coordinator sees it. */
  in({ clusters }: ApiMigration): ApiMigrationCluster {
    const found = clusters.find(({ server }) => server === this.cluster.server);
    if (!found) throw unavailable("the coordinator does not know this cluster: does it serve this hub?");
    return found;
  }

  async moveTo(stage: Exclude<Stage, "paused">): Promise<void> {
    if (this.#name === undefined) await this.#create(annotationsFor(stage));
    else await this.#patch(this.#name, annotationsFor(stage));
    this.#stage = stage;
  }

  /** The implicit in-cluster has no Secret to annotate. */
  async #create(all: Record<string, string | null>): Promise<void> {
    const { hub, signal } = this.handover;
    const annotations = Object.fromEntries(
      Object.entries(all).flatMap(([key, value]) => (value ? [[key, value]] : [])),
    );
    const secret = inClusterSecret(hub.namespace, { annotations });
    await hub.kube.create(Kinds.secret, secret, { signal });
    this.#name = secret.metadata.name;
  }

  async #patch(name: string, annotations: Record<string, string | null>): Promise<void> {
    const { hub, signal } = this.handover;
    const address = { namespace: hub.namespace, name };
    for (let conflicts = 0; ; conflicts++) {
      const { metadata } = await hub.kube.get<RawSecret>(Kinds.secret, address, { signal });
      if (stageOf(metadata.annotations) !== this.#stage)
        throw new Error(
          `somebody else has changed the annotations of Secret ${name}; see flotilla migrate status`,
        );
      const patch = { metadata: { annotations, resourceVersion: metadata.resourceVersion } };
      try {
        await hub.kube.patch(Kinds.secret, address, patch, { signal });
        return;
      } catch (error) {
        if (!isKubeError(error, "Conflict") || conflicts >= MAX_CONFLICTS) throw error;
      }
    }
  }
}
