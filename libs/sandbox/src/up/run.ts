import {
  describeError,
  FlotillaError,
  type LogLevel,
  sleep,
  systemClock,
  UsageError,
} from "@flotilla/runtime";
import { createService, type Service, type ServiceRole } from "../fleet/service.ts";
import { freePort, isListening } from "../process/ports.ts";
import type { Teardown } from "../process/teardown.ts";
import { findProgram, putOnPath } from "../programs/find.ts";
import { allOnPath } from "../programs/path.ts";
import { startNats } from "../servers/nats.ts";
import { startRedis } from "../servers/redis.ts";
import type { UpFlags } from "./flags.ts";
import { inspectOwnHub } from "./own-hub.ts";
import { startSandboxHub } from "./sandbox-hub.ts";

const USUAL_PORT = 8080;
const REPORT_INTERVAL_MS = 1_000;

type Flags = UpFlags & { readonly logLevel?: LogLevel };

interface LocalFleet {
  readonly coordinator: Service;
  readonly services: readonly Service[];
}

/** Runs the fleet until `signal` aborts. Progress goes to standard error, and results to standard output. */
export async function up(flags: Flags, teardown: Teardown, signal: AbortSignal): Promise<void> {
  const { kubeconfig, namespace, port } = flags;
  if (port !== undefined && (await isListening(port))) throw new UsageError(`--port: ${port} is in use`);
  const ownHub = kubeconfig === undefined ? undefined : await inspectOwnHub(kubeconfig, namespace, signal);
  await findPrograms();
  const hub = ownHub ?? (await startSandboxHub(namespace, teardown));
  console.error(`Starting NATS, Redis, a coordinator, a repo-server and ${flags.shards} shards...`);
  const fleet = await startFleet(flags, hub.kubeconfig, teardown);
  const api = { url: fleet.coordinator.url, needsToken: flags.apiAuth === "token" };
  const description = await hub.describe(api, signal).catch((error: unknown) => {
    if (!signal.aborted) for (const one of fleet.services) console.error(`--- ${one.name}\n${one.logs(10)}`);
    throw error;
  });
  const processes = fleet.services.map(({ name, pid, logFile }) => `  ${name}: pid ${pid}, log ${logFile}`);
  const ownership = await describeOwnership(fleet);
  console.log(`\nProcesses:\n${processes.join("\n")}\n\n${ownership}\n\n${description}\n`);
  console.log(
    `Dashboard: ${fleet.coordinator.url}\nKill a shard to see its clusters move. Ctrl-C stops everything.`,
  );
  await reportChanges(fleet, ownership, signal);
}

async function findPrograms(): Promise<void> {
  if (allOnPath("git").length === 0) {
    throw new FlotillaError("program-missing", "git is needed. Put it on PATH and try again.");
  }
  await findProgram("nats-server");
  await findProgram("redis-server");
  await putOnPath(["helm", "kustomize"]);
}

async function startFleet(flags: Flags, kubeconfig: string, teardown: Teardown): Promise<LocalFleet> {
  const nats = teardown.own(await startNats()).url;
  const redis = teardown.own(await startRedis()).url;
  const shared = {
    kubeconfig,
    namespace: flags.namespace,
    nats,
    redis,
    env: { FLOTILLA_LOG_LEVEL: flags.logLevel, FLOTILLA_API_AUTH: flags.apiAuth },
  };
  const start = async (role: ServiceRole, name: string, port?: number): Promise<Service> => {
    const service = teardown.own(await createService(role, { ...shared, name, port }));
    // On a real hub, a sync under way deserves the time to record where it stopped.
    if (flags.kubeconfig && role !== "repo-server") teardown.defer(() => service.stop());
    return service.start();
  };
  const port = flags.port ?? ((await isListening(USUAL_PORT)) ? await freePort() : USUAL_PORT);
  const services = await Promise.all([
    start("coordinator", "coordinator", port),
    start("repo-server", "repo-server"),
    ...Array.from({ length: flags.shards }, (_, index) => start("shard", `shard-${index + 1}`)),
  ]);
  return { coordinator: services[0], services };
}

/** Reads the metrics, which need no token. On the user's own hub there may be none to send. */
async function describeShards(coordinator: Service): Promise<string[]> {
  const samples = await coordinator.metrics();
  const labelsOf = (metric: string): Readonly<Record<string, string>>[] =>
    samples.filter(({ name, value }) => name === metric && value === 1).map(({ labels }) => labels);
  const owners = labelsOf("flotilla_cluster_owner");
  const lines = labelsOf("flotilla_shard_state").map(({ shard, state }) => {
    const clusters = owners.filter((owner) => owner.shard === shard).map(({ cluster }) => cluster);
    return `  ${shard} (${state}) owns ${clusters.sort().join(", ") || "nothing"}`;
  });
  return lines.sort();
}

async function describeOwnership({ coordinator, services }: LocalFleet): Promise<string> {
  const shards = await describeShards(coordinator).catch((error: unknown) => [
    `  the coordinator does not answer: ${describeError(error)}`,
  ]);
  const ended = services
    .filter(({ running }) => !running)
    .map(({ name, exitStatus }) => `  ${name} has ended (${exitStatus})`);
  return ["Shards:", ...(shards.length > 0 ? shards : ["  none is known to the coordinator"]), ...ended].join(
    "\n",
  );
}

async function reportChanges(fleet: LocalFleet, initial: string, signal: AbortSignal): Promise<never> {
  for (let shown = initial; ; ) {
    await sleep(systemClock, REPORT_INTERVAL_MS, signal);
    const current = await describeOwnership(fleet);
    if (current !== shown && !signal.aborted) console.log(`\n${current}`);
    shown = current;
  }
}
