import { MIN_SHARE_BYTES } from "@flotilla/render";
import type { RepoServerSettings } from "../flags.ts";

const MIB = 1024 * 1024;

/** Node, the program, and its caches of Git trees. */
const IDLE_BYTES = 96 * MIB;
/** The server's work in hand gets this part of the budget, and Git gets as much again. */
const WORK_PART = 1 / 16;
/** What the processes of an ordinary lookup or fetch do not share with others. */
const GIT_REQUEST_BYTES = 10 * MIB;
const MIN_GIT_REQUESTS = 2;
const MIN_GIT_PROCESS_BYTES = 256 * MIB;

/** Who may use how much of a repo-server's memory budget. */
export type Division = {
  /** The repo-server's own process. It includes the next two. */
  readonly serverBytes: number;
  readonly replyBytes: number;
  readonly directoryBytes: number;
  readonly toolBytes: number;
  readonly gitRequests: number;
  /** A large repository needs more than Git's part, so this only stops a process that could never fit. */
  readonly maxGitProcessBytes: number;
  /** The budget has no room for a single tool, which then runs alone and may exceed it. */
  readonly isTooSmall: boolean;
};

export function divideBudget(
  budgetBytes: number,
  settings: Pick<RepoServerSettings, "fetchParallelism" | "renderCacheMemory">,
): Division {
  const workBytes = Math.floor(budgetBytes * WORK_PART);
  const serverBytes = IDLE_BYTES + settings.renderCacheMemory + workBytes;
  const toolBytes = budgetBytes - serverBytes - workBytes;
  const affordableRequests = Math.max(Math.floor(workBytes / GIT_REQUEST_BYTES), MIN_GIT_REQUESTS);
  return {
    serverBytes,
    replyBytes: workBytes / 4,
    directoryBytes: (workBytes * 3) / 4,
    toolBytes: Math.max(toolBytes, MIN_SHARE_BYTES),
    gitRequests: Math.min(settings.fetchParallelism, affordableRequests),
    maxGitProcessBytes: Math.max(budgetBytes - serverBytes, MIN_GIT_PROCESS_BYTES),
    isTooSmall: toolBytes < MIN_SHARE_BYTES,
  };
}
