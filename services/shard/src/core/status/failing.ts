import { UNSCHEDULABLE } from "@flotilla/engine";
import { type ResourceNode, type ResourceTree, resourceKey } from "@flotilla/proto";
import { warning } from "../blocker.ts";
import type { LiveSet } from "../compare/live.ts";
import type { Change } from "../draft.ts";

/** An autoscaler needs a few minutes to add a node. */
const SCHEDULING_PATIENCE_MS = 5 * 60_000;
const MAX_SHOWN = 5;
const MAX_DEPTH = 16;

function label({ kind, namespace, name }: ResourceNode): string {
  return `${kind} ${namespace ? `${namespace}/` : ""}${name}`;
}

/**
 * The app's objects that are failing, each with its reason. A Deployment whose Pods crash after its rollout
 * is Progressing for ever, so the app's health does not tell.
 */
export function failingObjects(
  { nodes = [] }: ResourceTree,
  { present }: LiveSet,
  wallMs: number,
): Pick<Change, "blockers" | "wakes"> {
  const suspects = nodes.filter(({ failure, health }) => failure || health?.status === "Degraded");
  if (suspects.length === 0) return {};
  const byUid = new Map(nodes.map((node) => [node.uid, node]));
  const rootOf = (node: ResourceNode, depth = 0): ResourceNode => {
    const owner = byUid.get(node.parentRefs?.[0]?.uid ?? "");
    return owner && depth < MAX_DEPTH ? rootOf(owner, depth + 1) : node;
  };
  const dueInMs = ({ failure, createdAt = "" }: ResourceNode): number =>
    failure?.startsWith(UNSCHEDULABLE) ? Date.parse(createdAt) + SCHEDULING_PATIENCE_MS - wallMs : 0;
  const byRoot = new Map<ResourceNode, ResourceNode[]>();
  const early: number[] = [];
  for (const node of suspects.toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
    if (dueInMs(node) > 0) early.push(dueInMs(node));
    else if (byRoot.get(rootOf(node))?.push(node) === undefined) byRoot.set(rootOf(node), [node]);
  }
  const messages = [...byRoot].flatMap(([root, below]) => {
    const { isHook, ignoresHealth } = present.get(resourceKey(root))?.facts ?? {};
    return (!ignoresHealth && describe(root, below, isHook)) || [];
  });
  return {
    blockers: messages.slice(0, MAX_SHOWN).map((message) => warning("failing", message)),
    wakes: early.length > 0 ? [{ afterMs: early.reduce((a, b) => Math.min(a, b)) }] : [],
  };
}

/** One Pod speaks for all that its root owns, so that the words do not change with each of them. */
function describe(root: ResourceNode, suspects: readonly ResourceNode[], isHook = false): string | undefined {
  const pod = suspects.find(({ failure }) => failure);
  if (pod) return `${label(pod)}${pod === root ? "" : ` of ${root.kind} ${root.name}`}: ${pod.failure}`;
  // A failed hook is reported by its sync. An evicted Pod of a healthy workload is only history.
  if (isHook || root.health?.status !== "Degraded") return undefined;
  const cause = suspects.find((node) => node !== root && node.health?.message);
  const detail = cause ? ` (${cause.kind} ${cause.name}: ${cause.health?.message})` : "";
  return `${label(root)} is Degraded${root.health.message ? `: ${root.health.message}` : ""}${detail}`;
}
