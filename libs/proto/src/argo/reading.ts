import type { Application, Operation, OperationState, ResourceResult } from "./application.ts";
import { ArgoAnnotation } from "./names.ts";

export function isAutomated({ spec }: Pick<Application, "spec">): boolean {
  const automated = spec.syncPolicy?.automated;
  return automated !== undefined && automated.enabled !== false;
}

/** The name of an app's project. An empty one means `default`. */
export function projectOf({ project }: { readonly project: string }): string {
  return project || "default";
}

/** The value of an entry of `operation.info`. */
export function infoOf(operation: Pick<Operation, "info"> | undefined, name: string): string | undefined {
  return operation?.info?.find((entry) => entry.name === name)?.value;
}

/** Whether a shard has started this operation and not ended it. One that waits for a retry is unfinished too. */
export function isUnfinished(state: { readonly phase?: string } | undefined): boolean {
  return state?.phase === "Running" || state?.phase === "Terminating";
}

/** The operation that a shard has started and not ended. */
export function activeOperation({ status }: Pick<Application, "status">): OperationState | undefined {
  return isUnfinished(status?.operationState) ? status?.operationState : undefined;
}

/** Whether an operation is active, or has been requested and waits for a shard to start it. */
export function isOperating(app: Pick<Application, "operation" | "status">): boolean {
  return Boolean(app.operation ?? activeOperation(app));
}

/** `isOperating`, for the `operation` of an app's summary. It is `Pending` there until a shard starts it. */
export function isOperatingPhase(phase: string | undefined): boolean {
  return phase === "Pending" || isUnfinished({ phase });
}

/** Reads an annotation's value as a switch. It is true in the spellings that Argo CD takes, and no others. */
export function isTrue(value: string | undefined): boolean {
  return /^(1|t|T|true|True|TRUE)$/.test(value ?? "");
}

/** Of an Application's annotations, or a cluster Secret's. */
export function skipsReconcile(annotations: Readonly<Record<string, string>> = {}): boolean {
  return /^(true|t|1)$/i.test(annotations[ArgoAnnotation.skipReconcile] ?? "");
}

export function revisionsOf(holder: { revision?: string; revisions?: string[] } | undefined): string[] {
  if (holder?.revisions?.length) return holder.revisions;
  return holder?.revision ? [holder.revision] : [];
}

/** A commit is cut to seven digits. Tags and chart versions stay whole. */
export function shortRevision(revision: string): string {
  return /^[0-9a-f]{40}([0-9a-f]{24})?$/.test(revision) ? revision.slice(0, 7) : revision;
}

export function isFailedResult({ status, hookPhase }: ResourceResult): boolean {
  return status === "SyncFailed" || hookPhase === "Failed" || hookPhase === "Error";
}

/** The name of the set that controls an Application. Like Argo CD, this goes by name, which survives a restore. */
export function ownerSetName({ metadata }: Pick<Application, "metadata">): string | undefined {
  return metadata.ownerReferences?.find(({ controller, kind }) => controller && kind === "ApplicationSet")
    ?.name;
}
