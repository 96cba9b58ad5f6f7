import type { Service } from "@flotilla/sandbox";

type KeyRef = { readonly name: string; readonly key: string; readonly optional?: boolean };

export type Variable = {
  readonly name: string;
  readonly value?: string;
  readonly valueFrom?: {
    readonly fieldRef?: object;
    readonly secretKeyRef?: KeyRef;
    readonly configMapKeyRef?: KeyRef;
  };
};

export type Probe = { readonly httpGet?: { readonly path: string; readonly port: string } };

export type Container = {
  readonly name: string;
  readonly image: string;
  readonly command?: readonly string[];
  readonly args?: readonly string[];
  readonly env?: readonly Variable[];
  readonly ports?: readonly { readonly name: string; readonly containerPort: number }[];
  readonly volumeMounts?: readonly {
    readonly name: string;
    readonly mountPath: string;
    readonly subPath?: string;
    readonly readOnly?: boolean;
  }[];
  readonly startupProbe?: Probe;
  readonly livenessProbe?: Probe;
  readonly readinessProbe?: Probe;
};

export type Volume = {
  readonly name: string;
  readonly configMap?: { readonly name: string; readonly optional?: boolean };
  readonly secret?: { readonly secretName: string; readonly optional?: boolean };
  /** The chart projects only a service account's token. */
  readonly projected?: object;
};

export type PodSpec = {
  readonly serviceAccountName?: string;
  readonly automountServiceAccountToken: boolean;
  readonly initContainers?: readonly Container[];
  readonly containers: readonly [Container, ...Container[]];
  readonly volumes?: readonly Volume[];
};

export type Mount = { readonly mountPath: string; readonly hostPath: string; readonly readOnly: boolean };

/** One container, with what a kubelet would resolve. Addresses are loopback ports, and paths are as rendered. */
export type Launch = {
  readonly name: string;
  readonly pod: PodSpec;
  readonly container: Container;
  /** Undefined where the image's entry point runs. */
  readonly command: readonly string[] | undefined;
  readonly args: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  /** The containers of a pod share a volume's folder. ConfigMaps and Secrets are written out in theirs. */
  readonly mounts: readonly Mount[];
  /** The service account's token, if this container gets it. It is not among the mounts. */
  readonly token: string | undefined;
  /** A scratch folder for the launcher and the log. */
  readonly folder: string;
  /** The loopback port of each named container port. */
  readonly ports: Readonly<Record<string, number>>;
  /** The first of `ports`. An init container or a sidecar has none. */
  readonly port: number | undefined;
};

export interface Launcher {
  /** Returns a service that has not been started. One without a `port` must count as ready at once. */
  create(launch: Launch): Promise<Service>;
}
