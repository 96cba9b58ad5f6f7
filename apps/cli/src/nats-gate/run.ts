import { setTimeout as sleep } from "node:timers/promises";
import { isKubeError, Kinds } from "@flotilla/kube";
import type { KubeObject } from "@flotilla/proto";
import { type Hub, withHub } from "../hub/connect.ts";
import { unavailable } from "../program/errors.ts";
import type { HubOptions } from "../program/options.ts";
import { nextStep, type ReleasePod } from "./decide.ts";

type GateOptions = HubOptions & { readonly pod: string; readonly release: string };

type Pod = KubeObject & {
  readonly spec?: {
    readonly containers?: readonly { readonly env?: readonly { readonly name: string }[] }[];
  };
  readonly status?: {
    readonly phase?: string;
    readonly conditions?: readonly { readonly type: string; readonly status: string }[];
    readonly initContainerStatuses?: readonly {
      readonly name: string;
      readonly state?: { readonly running?: object };
    }[];
  };
};

const POLL_MS = 1_000;
/** The kubelet then starts the gate again, and the restart shows that the upgrade needs a look. */
const TIMEOUT_MS = 60 * 60_000;

/** Returns once the pod's NATS server may start. It prints what it waits for whenever that changes. */
export function passGate(options: GateOptions): Promise<void> {
  return withHub(options, async (hub) => {
    const deadlineMs = performance.now() + TIMEOUT_MS;
    let printed = "";
    while (performance.now() < deadlineMs) {
      const pods = await listPods(hub, options.release);
      const self = pods.find(({ name }) => name === options.pod);
      if (!self) throw unavailable(`the release ${options.release} has no pod ${options.pod}`);
      const others = pods.filter((pod) => pod !== self);
      const step = nextStep(self, others);
      if (step.kind === "open") return;
      const names = step.pods.map(({ name }) => name).join(", ");
      const line = `${step.kind === "wait" ? "Waiting for" : "Deleting"} ${step.reason}: ${names}\n`;
      if (line !== printed) process.stdout.write(line);
      printed = line;
      if (step.kind === "replace") await Promise.all(step.pods.map((pod) => deletePod(hub, pod)));
      await sleep(POLL_MS);
    }
    throw unavailable(`NATS still cannot start after an hour. ${printed.trim()}`);
  });
}

async function listPods({ kube, namespace }: Hub, release: string): Promise<ReleasePod[]> {
  const labelSelector = `app.kubernetes.io/part-of=flotilla,app.kubernetes.io/instance=${release}`;
  const { items } = await kube.list<Pod>(Kinds.pod, { namespace, labelSelector });
  return items
    .filter(({ status }) => status?.phase !== "Succeeded" && status?.phase !== "Failed")
    .map(summarize);
}

function summarize({ metadata, spec, status }: Pod): ReleasePod {
  const gate = status?.initContainerStatuses?.find(({ name }) => name === "gate");
  const isReady = status?.conditions?.some((one) => one.type === "Ready" && one.status === "True");
  const variables = (spec?.containers ?? []).flatMap(({ env }) => env ?? []);
  return {
    name: metadata.name ?? "",
    uid: metadata.uid,
    component: metadata.labels?.["app.kubernetes.io/component"],
    hasNatsUsers: metadata.labels?.["flotilla/nats-users"] === "true",
    // Every release of the chart gives a NATS pod one such variable for each server.
    servers: variables.filter(({ name }) => /^ROUTE_\d+$/.test(name)).length,
    hasStarted: status?.phase === "Running" || gate?.state?.running !== undefined,
    isServing: isReady === true && !metadata.deletionTimestamp,
  };
}

async function deletePod({ kube, namespace }: Hub, { name, uid }: ReleasePod): Promise<void> {
  await kube.delete(Kinds.pod, { namespace, name }, { uid }).catch((error: unknown) => {
    // The StatefulSet has already made a new pod of that name.
    if (!isKubeError(error, "Conflict")) throw error;
  });
}
