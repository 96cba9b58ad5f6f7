import {
  type Application,
  type ApplicationCondition,
  activeOperation,
  isUnfinished,
  type Operation,
  type OperationState,
  type ResourceRef,
  shownName,
} from "@flotilla/proto";

export function isFinished(state: Pick<OperationState, "phase">): boolean {
  return !isUnfinished(state);
}

export { activeOperation };

/** What the requested or running operation waits for, as a phrase that can stand alone. */
export function waitingFor(app: Application): string | undefined {
  const operation = activeOperation(app);
  if (!operation) return app.operation && "waiting for a shard to start the operation";
  if (operation.phase === "Terminating") return "waiting for the operation to terminate";
  return operation.message || "waiting for the operation to finish";
}

export function initiatorOf({ initiatedBy }: Pick<Operation, "initiatedBy">): string {
  return initiatedBy?.automated ? "automated" : initiatedBy?.username || "unknown user";
}

export function errorConditions(app: Application): ApplicationCondition[] {
  return (app.status?.conditions ?? []).filter(({ type }) => type.endsWith("Error"));
}

/** Why the app's sync status and diff cannot be trusted, if so. */
export function comparisonProblem(app: Application): string | undefined {
  const status = app.status?.sync?.status;
  if (status === "Synced" || status === "OutOfSync") return undefined;
  return errorConditions(app)[0]?.message ?? "it has not been compared with its source yet";
}

export function fullRef({
  group = "",
  kind = "",
  namespace = "",
  name = "",
}: Partial<ResourceRef>): ResourceRef {
  return { group, kind, namespace, name };
}

/** The app's name in a command. A bare name would mean a namesake in the fleet's own namespace. */
export function commandName({ metadata, status }: Application): string {
  return shownName(metadata, status?.controllerNamespace ?? metadata.namespace);
}
