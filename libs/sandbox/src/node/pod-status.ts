import type { KubeObject } from "@flotilla/proto";

/** On a Pod, or a Pod template, this annotation chooses what the simulated node does with it. */
export const SIMULATE_ANNOTATION = "flotilla/simulate";

/**
 * - `pending`: scheduled, and its containers never start.
 * - `unready`: running, and not ready.
 * - `running`: running and ready, even in a Job, which so never finishes.
 * - `fail`: Failed, or in CrashLoopBackOff where the restart policy is Always.
 * - `ignore`: neither scheduled, updated nor removed; whoever set this plays the kubelet.
 *
 * Without one, a Pod runs and is ready, or succeeds if its restart policy is not Always.
 */
export type Simulation = "pending" | "unready" | "running" | "fail" | "ignore";

type Outcome = "pending" | "unready" | "running" | "crashing" | "failed" | "succeeded";

interface Container {
  readonly name: string;
  readonly image?: string;
}

export type Pod = KubeObject & {
  readonly metadata: { readonly name: string; readonly namespace: string };
  readonly spec: {
    readonly nodeName?: string;
    readonly restartPolicy?: string;
    readonly containers: readonly Container[];
    readonly affinity?: {
      readonly nodeAffinity?: {
        readonly requiredDuringSchedulingIgnoredDuringExecution?: {
          readonly nodeSelectorTerms: readonly { readonly matchFields?: readonly { values?: string[] }[] }[];
        };
      };
    };
  };
  readonly status?: StatusSummary;
};

export type PodAction =
  | { readonly kind: "none" }
  | { readonly kind: "remove" }
  | { readonly kind: "bind"; readonly node: string }
  | { readonly kind: "report"; readonly status: object };

function outcomeOf(pod: Pod, simulation: string | undefined): Outcome {
  const restarts = (pod.spec.restartPolicy ?? "Always") === "Always";
  if (simulation === "fail") return restarts ? "crashing" : "failed";
  if (simulation === "pending" || simulation === "unready" || simulation === "running") return simulation;
  return restarts ? "running" : "succeeded";
}

/** The next thing that a scheduler or a kubelet would do about this Pod. */
export function nextAction(pod: Pod, defaultNode: string, now: string): PodAction {
  const simulation = pod.metadata.annotations?.[SIMULATE_ANNOTATION];
  if (simulation === "ignore") return { kind: "none" };
  if (pod.metadata.deletionTimestamp) {
    const { deletionGracePeriodSeconds } = pod.metadata as { deletionGracePeriodSeconds?: number };
    return { kind: deletionGracePeriodSeconds === 0 ? "none" : "remove" };
  }
  if (pod.status?.phase === "Succeeded" || pod.status?.phase === "Failed") return { kind: "none" };
  if (!pod.spec.nodeName) {
    // This is how a DaemonSet names the node for each of its Pods.
    const required = pod.spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
    return {
      kind: "bind",
      node: required?.nodeSelectorTerms[0]?.matchFields?.[0]?.values?.[0] ?? defaultNode,
    };
  }
  const status = statusFor(pod, outcomeOf(pod, simulation), now);
  return summarize(status) === summarize(pod.status) ? { kind: "none" } : { kind: "report", status };
}

interface StatusSummary {
  readonly phase?: string;
  readonly containerStatuses?: readonly { readonly ready: boolean; readonly state: object }[];
}

/** Tells the outcomes apart, and ignores times. */
function summarize({ phase, containerStatuses = [] }: StatusSummary = {}): string {
  return JSON.stringify([phase, containerStatuses.map(({ ready, state }) => [ready, Object.keys(state)])]);
}

const PHASES = {
  pending: "Pending",
  unready: "Running",
  running: "Running",
  crashing: "Running",
  failed: "Failed",
  succeeded: "Succeeded",
} as const;

function containerState(outcome: Outcome, now: string): object {
  const times = { startedAt: now, finishedAt: now };
  switch (outcome) {
    case "pending":
      return { waiting: { reason: "ContainerCreating" } };
    case "crashing":
      return { waiting: { reason: "CrashLoopBackOff", message: "back-off restarting failed container" } };
    case "failed":
      return { terminated: { ...times, exitCode: 1, reason: "Error" } };
    case "succeeded":
      return { terminated: { ...times, exitCode: 0, reason: "Completed" } };
    default:
      return { running: { startedAt: now } };
  }
}

function statusFor(pod: Pod, outcome: Outcome, now: string): StatusSummary & Record<string, unknown> {
  const ready = outcome === "running";
  const conditions = { PodScheduled: true, Initialized: true, ContainersReady: ready, Ready: ready };
  return {
    phase: PHASES[outcome],
    startTime: now,
    conditions: Object.entries(conditions).map(([type, holds]) => ({
      type,
      status: holds ? "True" : "False",
      lastTransitionTime: now,
    })),
    containerStatuses: pod.spec.containers.map(({ name, image }) => ({
      name,
      image,
      imageID: "",
      ready,
      restartCount: outcome === "crashing" ? 1 : 0,
      state: containerState(outcome, now),
    })),
  };
}
