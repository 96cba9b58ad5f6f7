import {
  appPlanProcedure,
  type Coordinator,
  commandProcedure,
  explainProcedure,
  servingIds,
  setsShadowProcedure,
  shadowProcedure,
} from "@flotilla/ownership";
import {
  type AppExplanation,
  type AppPlanReply,
  type AppPlanRequest,
  appPlanSubject,
  type ClusterShadow,
  type ExplainRequest,
  explainSubject,
  FLEET_COMMAND_SUBJECT,
  type FleetCommand,
  SETS_SHADOW_SUBJECT,
  type SetsShadow,
  type ShadowReply,
  type ShadowRequest,
  shadowSubject,
} from "@flotilla/proto";
import { type Bus, callProcedure, FlotillaError, hasCode, onAbort, serveProcedure } from "@flotilla/runtime";

const COMMAND_TIMEOUT_MS = 10_000;
const EXPLAIN_TIMEOUT_MS = 3_000;

/** Takes the commands that standbys pass on, for one term. */
export function serveCommands(bus: Bus, coordinator: Coordinator, term: AbortSignal): void {
  const handle = (command: FleetCommand): Promise<object> => coordinator.command(command).then(() => ({}));
  onAbort(term, serveProcedure(bus, FLEET_COMMAND_SUBJECT, commandProcedure, handle));
}

export async function sendCommand(bus: Bus, command: FleetCommand, signal: AbortSignal): Promise<void> {
  const options = { timeoutMs: COMMAND_TIMEOUT_MS, signal };
  await callProcedure(bus, FLEET_COMMAND_SUBJECT, commandProcedure, command, options).catch(
    (cause: unknown) => {
      const silent = hasCode(cause, "no-responders") || hasCode(cause, "timeout");
      throw silent ? new FlotillaError("unavailable", "no leading coordinator answered", { cause }) : cause;
    },
  );
}

/** Asks each owner once. A cluster is left out if it or one of its parts has no owner, or one that does not answer. */
export async function askShadows(
  bus: Bus,
  coordinator: Coordinator,
  { servers, app }: ShadowRequest,
  signal: AbortSignal,
): Promise<ShadowReply> {
  const { plan, seen } = coordinator.snapshot();
  const byOwner = new Map<string, string[]>();
  const idsOf = servingIds(plan);
  for (const id of servers.flatMap(idsOf)) {
    const owner = seen.leases.get(plan?.assignments[id]?.owner ?? "")?.record.incarnation;
    if (owner) byOwner.set(owner, [...(byOwner.get(owner) ?? []), id]);
  }
  const options = { timeoutMs: EXPLAIN_TIMEOUT_MS, signal };
  const replies = await Promise.allSettled(
    [...byOwner].map(([owner, own]) =>
      callProcedure(bus, shadowSubject(owner), shadowProcedure, { servers: own, app }, options),
    ),
  );
  signal.throwIfAborted();
  const byId: ShadowReply = Object.assign(
    {},
    ...replies.map((reply) => reply.status === "fulfilled" && reply.value),
  );
  return Object.fromEntries(
    servers.flatMap((server) => {
      const shadow = joinShadows(idsOf(server).map((id) => byId[id]));
      return shadow ? [[server, shadow]] : [];
    }),
  );
}

/** Undefined unless every part has answered, and all agree on who deploys. */
function joinShadows(parts: readonly (ClusterShadow | undefined)[]): ClusterShadow | undefined {
  const controller = parts[0]?.controller;
  if (!controller || parts.some((part) => part?.controller !== controller)) return undefined;
  return {
    controller,
    isWriting: parts.some((part) => part?.isWriting),
    apps: parts.flatMap((part) => part?.apps ?? []),
  };
}

export function askSetsShadow(bus: Bus, signal: AbortSignal): Promise<SetsShadow> {
  return callProcedure(
    bus,
    SETS_SHADOW_SUBJECT,
    setsShadowProcedure,
    {},
    { timeoutMs: EXPLAIN_TIMEOUT_MS, signal },
  );
}

export async function askOwner(
  bus: Bus,
  coordinator: Coordinator,
  app: ExplainRequest,
  signal: AbortSignal,
): Promise<AppExplanation> {
  const options = { timeoutMs: EXPLAIN_TIMEOUT_MS, signal };
  return callProcedure(
    bus,
    explainSubject(incarnationServing(coordinator, app)),
    explainProcedure,
    app,
    options,
  );
}

export async function askPlan(
  bus: Bus,
  coordinator: Coordinator,
  request: AppPlanRequest,
  signal: AbortSignal,
): Promise<AppPlanReply> {
  // The shard's own deadline comes first, so that it can say what it was waiting for.
  const options = { timeoutMs: request.timeoutMs + EXPLAIN_TIMEOUT_MS, signal };
  return callProcedure(
    bus,
    appPlanSubject(incarnationServing(coordinator, request)),
    appPlanProcedure,
    request,
    options,
  );
}

function incarnationServing(coordinator: Coordinator, app: ExplainRequest): string {
  const { plan, seen } = coordinator.snapshot();
  const owner = seen.leases.get(plan?.assignments[app.part ?? app.server]?.owner ?? "")?.record;
  if (!owner) throw new FlotillaError("unavailable", `no shard owns ${app.server}`);
  return owner.incarnation;
}
