import { hostname } from "node:os";
import { Hub, hubFlags } from "@flotilla/hub";
import { KubeClient, loadConnection } from "@flotilla/kube";
import {
  abortable,
  Bus,
  backgroundEnded,
  busFlags,
  childScope,
  type FlagValues,
  flag,
  RedisClient,
  redisFlags,
  type ServiceContext,
  serveProbes,
  untilAborted,
} from "@flotilla/runtime";
import { findHealthScripts } from "../resources/mounted-scripts.ts";
import type { Controllers, ShardContext } from "./assignment.ts";
import { LastAnswers } from "./last-answers.ts";
import { ownershipFlags, ShardOwnership } from "./ownership.ts";

function parseShardId(text: string): string {
  if (/^[A-Za-z0-9][\w.-]{0,252}$/.test(text)) return text;
  throw new Error("expected a name of letters, digits, dots, dashes and underscores");
}

export const shardFlags = {
  id: flag.optional(
    flag.custom(
      "This shard's name, unique in the fleet. By default, the host's name.",
      "shard",
      parseShardId,
      {
        placeholder: "NAME",
      },
    ),
  ),
  listen: flag.address("Where to serve metrics and probes.", "127.0.0.1:8082"),
  healthScripts: flag.string(
    "A folder of Lua health checks, laid out like Argo CD's resource_customizations.",
    "",
    { placeholder: "DIR" },
  ),
  ...hubFlags,
  ...busFlags,
  ...redisFlags,
  ...ownershipFlags,
};

/** Joins the fleet once the hub has been read, serves until SIGTERM, and returns when it has drained. */
export async function serveShard(
  flags: FlagValues<typeof shardFlags>,
  service: ServiceContext,
  createControllers: (context: ShardContext) => Controllers,
): Promise<void> {
  const shardId = flags.id ?? hostname();
  const userAgent = `flotilla-shard/${shardId}`;
  const healthScriptFiles = flags.healthScripts
    ? await findHealthScripts(flags.healthScripts, service)
    : undefined;
  const life = childScope();
  const shared = { ...service, log: service.log.child({ shard: shardId }), signal: life.signal };
  const lists = new LastAnswers(service.clock, { verb: "List" });
  const newClient: ShardContext["newClient"] = (connection) =>
    new KubeClient(connection, { userAgent, onRequest: lists.observer(connection) });
  const saves = new LastAnswers(service.clock, { verb: "Patch", kind: "Application" });
  const hubConnection = await loadConnection(flags.kubeconfig);
  const hubClient = new KubeClient(hubConnection, { userAgent, onRequest: saves.observer(hubConnection) });
  const hub = new Hub(hubClient, { ...flags, ...shared, healthScriptFiles });
  const bus = new Bus(flags, userAgent, shared);
  const context = {
    ...shared,
    shardId,
    hub,
    bus,
    redis: new RedisClient(flags, shared),
    lists,
    saves,
    newClient,
  };
  const controllers = createControllers(context);

  let ownership: ShardOwnership | undefined;
  service.probes.readiness.push(() => hub.problem() ?? bus.missingPermission() ?? ownership?.problem());
  await serveProbes(service.probes, flags.listen);
  await abortable(hub.whenSynced(), service.signal);
  ownership = new ShardOwnership(flags, { ...context, ...controllers });
  await untilAborted(service.signal);
  await ownership.leave();
  life.abort(service.signal.reason);
  await backgroundEnded(life.signal, shared);
  await bus.close();
}
