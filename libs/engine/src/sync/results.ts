import { type ResourceResult, resourceKey } from "@flotilla/proto";
import { containerImages } from "../status/images.ts";
import type { SyncTask } from "./types.ts";

/** An object has one result for each phase that it takes part in. */
export function resultKey(result: ResourceResult): string {
  return `${result.syncPhase}:${resourceKey(result)}`;
}

export function taskKey(task: SyncTask): string {
  return `${task.phase}:${resourceKey(task.address)}`;
}

/** Keeps the Application far below etcd's object limit, however much an API server has to say. */
const MESSAGE_LIMIT = 2000;

export function shorten(message: string): string {
  return message.length <= MESSAGE_LIMIT ? message : `${message.slice(0, MESSAGE_LIMIT)}...`;
}

export function taskResult(
  task: SyncTask,
  status: ResourceResult["status"],
  hookPhase: ResourceResult["hookPhase"],
  message: string,
): ResourceResult {
  const images = task.kind === "prune" ? [] : containerImages(task.target);
  return {
    ...task.address,
    status,
    message: shorten(message),
    hookPhase,
    syncPhase: task.phase,
    ...(task.kind === "hook" && { hookType: task.phase }),
    ...(images.length > 0 && { images }),
  };
}

export function hasFailed(result: ResourceResult | undefined): boolean {
  return result?.hookPhase === "Failed" || result?.hookPhase === "Error";
}
