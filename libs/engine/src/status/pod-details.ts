import type { KubeObject, NodeDetails, NodeInfo } from "@flotilla/proto";
import { quantityMillis } from "../diff/schema/scalars.ts";
import { podFailure } from "./pod-failure.ts";

interface ContainerStatus {
  readonly name?: string;
  readonly ready?: boolean;
  readonly started?: boolean;
  readonly restartCount?: number;
  readonly state?: {
    readonly running?: object;
    readonly waiting?: { readonly reason?: string };
    readonly terminated?: { readonly reason?: string; readonly exitCode?: number; readonly signal?: number };
  };
}

interface Container {
  readonly name?: string;
  readonly image?: string;
  readonly restartPolicy?: string;
  readonly resources?: { readonly requests?: Readonly<Record<string, string>> };
}

interface Pod extends KubeObject {
  readonly spec?: {
    readonly nodeName?: string;
    readonly containers?: Container[];
    readonly initContainers?: Container[];
  };
  readonly status?: {
    readonly phase?: string;
    readonly reason?: string;
    readonly containerStatuses?: ContainerStatus[];
    readonly initContainerStatuses?: ContainerStatus[];
  };
}

export function podDetails(object: KubeObject): NodeDetails {
  const pod = object as Pod;
  const { containers = [], initContainers = [], nodeName = "" } = pod.spec ?? {};
  const statuses = pod.status?.containerStatuses ?? [];
  const ready = statuses.filter((status) => status.ready && status.state?.running).length;
  const restarts = statuses.reduce((sum, status) => sum + (status.restartCount ?? 0), 0);
  const reason = statusReason(pod);
  const info: NodeInfo[] = [
    ...(reason ? [{ name: "Status Reason", value: reason }] : []),
    { name: "Node", value: nodeName },
    { name: "Containers", value: `${ready}/${containers.length}` },
    ...(restarts > 0 ? [{ name: "Restart Count", value: String(restarts) }] : []),
    ...requestsOf(pod),
  ];
  const images = [
    ...new Set([...initContainers, ...containers].flatMap((container) => container.image ?? [])),
  ];
  return { images, info, networkingInfo: { labels: pod.metadata.labels }, ...podFailure(object) };
}

/** What the scheduler reserves for the Pod, in thousandths of a core and of a byte. */
function requestsOf({ spec, status }: Pod): NodeInfo[] {
  if (status?.phase === "Succeeded" || status?.phase === "Failed") return [];
  const { containers = [], initContainers = [] } = spec ?? {};
  const lasting = [
    ...containers,
    ...initContainers.filter(({ restartPolicy }) => restartPolicy === "Always"),
  ];
  return ["cpu", "memory"].flatMap((name) => {
    const amount = ({ resources }: Container): number =>
      Number(quantityMillis(resources?.requests?.[name] ?? "0") ?? 0);
    const together = lasting.reduce((sum, container) => sum + amount(container), 0);
    const peak = Math.max(together, ...initContainers.map(amount));
    return peak > 0 ? [{ name, value: String(peak) }] : [];
  });
}

/** The STATUS column of `kubectl get pods`. */
function statusReason(pod: Pod): string | undefined {
  const { phase, reason, containerStatuses = [] } = pod.status ?? {};
  if (pod.metadata.deletionTimestamp) return reason === "NodeLost" ? "Unknown" : "Terminating";
  const stopped = containerStatuses.map(stoppedReason).find(Boolean);
  const stillRunning = stopped === "Completed" && containerStatuses.some((status) => status.state?.running);
  return initReason(pod) ?? (stillRunning ? "Running" : stopped) ?? reason ?? phase;
}

function initReason(pod: Pod): string | undefined {
  const declared = pod.spec?.initContainers ?? [];
  const statuses = pod.status?.initContainerStatuses ?? [];
  const index = statuses.findIndex((status) => {
    const sidecar = declared.find((container) => container.name === status.name)?.restartPolicy === "Always";
    return status.state?.terminated?.exitCode !== 0 && !(sidecar && status.started);
  });
  const blocking = statuses[index];
  if (!blocking) return undefined;
  const reason = stoppedReason(blocking);
  return `Init:${reason && reason !== "PodInitializing" ? reason : `${index}/${declared.length}`}`;
}

function stoppedReason({ state }: ContainerStatus): string | undefined {
  if (!state?.terminated) return state?.waiting?.reason;
  const { reason, signal, exitCode } = state.terminated;
  return reason || (signal ? `Signal:${signal}` : `ExitCode:${exitCode}`);
}
