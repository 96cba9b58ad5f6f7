import type { Container, PodSpec } from "../chart/launcher.ts";

/** The fields of a pod that matter only in containers. The API server has filled in their defaults. */
export type ConfinedPod = PodSpec & {
  readonly terminationGracePeriodSeconds: number;
  readonly securityContext: Security & { readonly fsGroup: number };
};

export type ConfinedContainer = Container & {
  readonly securityContext?: Security;
  readonly resources?: { readonly limits?: { readonly memory?: string } };
  readonly lifecycle?: { readonly preStop?: { readonly exec: { readonly command: string[] } } };
  readonly startupProbe?: TimedProbe;
  readonly readinessProbe?: TimedProbe;
  readonly livenessProbe?: TimedProbe;
};

export interface Security {
  readonly runAsUser?: number;
  readonly runAsGroup?: number;
  readonly allowPrivilegeEscalation?: boolean;
  readonly readOnlyRootFilesystem?: boolean;
  readonly capabilities?: { readonly drop?: readonly string[] };
}

export interface TimedProbe {
  readonly httpGet?: { readonly path: string; readonly port: string };
  readonly tcpSocket?: { readonly port: string };
  readonly periodSeconds: number;
  readonly timeoutSeconds: number;
  readonly failureThreshold: number;
}
