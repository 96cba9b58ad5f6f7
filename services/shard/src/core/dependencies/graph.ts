import { isAppNamespacePermitted, isDestinationPermitted } from "@flotilla/engine";
import {
  DEPENDS_ON_ANNOTATION,
  dependsOnText,
  parseDependencies,
  projectOf,
  qualifiedName,
  shownName,
  splitAppKey,
} from "@flotilla/proto";
import type { Blocker } from "../blocker.ts";
import { type Again, ask, isAgain } from "../decision.ts";
import type { Change } from "../draft.ts";
import type { AppSnapshot } from "../snapshot.ts";
import type { Peer, PeerView } from "./peer.ts";

/** How many apps one app may depend on, directly or through others. */
export const MAX_REACHED = 1_000;

/** As much of an app as decides who may name it, and whom it may name. */
export type Member = Pick<Peer, "key" | "project" | "destination" | "dependsOn">;

export type GraphContext = Pick<AppSnapshot, "app" | "memory" | "hubNamespace" | "projectNamed" | "peers">;

/** The apps that one app depends on. */
export interface Graph {
  readonly self: Member;
  /** Those that it names and may see. */
  readonly direct: readonly Peer[];
  /** By key, all that it depends on, directly or through others. */
  readonly reached: ReadonlyMap<string, Peer>;
  /** Every key that was looked at. A change to any of these apps can change the graph. */
  readonly keys: readonly string[];
  /** What is wrong with the annotation. Each holds new revisions back until a person acts. */
  readonly problems: readonly string[];
}

/** A project sees its own apps, and those that deploy where it may deploy, from a namespace where it may have apps. */
export function maySee(context: GraphContext, viewer: Member, other: Member): boolean {
  const resolved = context.projectNamed(viewer.project);
  if (resolved.kind !== "project") return false;
  const { project } = resolved;
  const isInReach = ({ key }: Member): boolean =>
    isAppNamespacePermitted(project, splitAppKey(key).namespace, context.hubNamespace);
  if (!isInReach(viewer) || !isInReach(other)) return false;
  if (viewer.project === other.project) return true;
  const cluster = context.peers?.clusterOf(other.destination);
  return cluster !== undefined && isDestinationPermitted(project, cluster, other.destination.namespace ?? "");
}

/** Another app's name as this app's annotation would spell it. */
export function peerName({ app }: Pick<AppSnapshot, "app">, key: string): string {
  return shownName(splitAppKey(key), app.metadata.namespace);
}

export function visibleName(context: GraphContext, self: Member, other: Member): string {
  return maySee(context, self, other) ? peerName(context, other.key) : "(an app of another project)";
}

/** Several steps of a round need the graph. Each round has a context of its own, and no peer changes during one. */
const graphs = new WeakMap<GraphContext, Again | Graph>();

/** The app's graph, or else a request for the apps in it that the shard does not follow yet. */
export function dependencyGraph(context: GraphContext, peers: PeerView): Again | Graph {
  const graph = graphs.get(context) ?? walkBreadthFirst(context, peers);
  graphs.set(context, graph);
  return graph;
}

function walkBreadthFirst(context: GraphContext, peers: PeerView): Again | Graph {
  const { metadata, spec } = context.app;
  const { keys: dependsOn, problem } = parseDependencies(dependsOnText(metadata) ?? "", metadata.namespace);
  const { destination } = spec;
  const self = {
    key: qualifiedName(context.app),
    project: projectOf(spec),
    destination,
    dependsOn,
  };
  const reached = new Map<string, Peer>();
  const namedBy = new Map<string, Member>();
  const [looked, unknown] = [new Set<string>(), new Set<string>()];
  const queue: Member[] = [self];
  let closesCycle: Member | undefined;
  for (const member of queue) {
    if (looked.size > MAX_REACHED) break;
    for (const key of member.dependsOn) {
      if (key === self.key) {
        if (maySee(context, member, self)) closesCycle ??= member;
        continue;
      }
      looked.add(key);
      const known = peers.get(key);
      if (!known) unknown.add(key);
      if (!known?.peer || reached.has(key) || !maySee(context, member, known.peer)) continue;
      reached.set(key, known.peer);
      namedBy.set(key, member);
      queue.push(known.peer);
    }
  }
  if (unknown.size > 0) return ask(context, { kind: "followPeers", keys: [...unknown] });
  const isDirect = (key: string): boolean => namedBy.get(key) === self;
  const problems = [
    problem,
    // One message for both causes, or the condition would tell a team which apps the others have.
    ...dependsOn
      .filter((key) => key !== self.key && !isDirect(key))
      .map(
        (key) =>
          `the app ${peerName(context, key)} does not exist, or project ${self.project} may not see it`,
      ),
    closesCycle && describeCycle(context, self, closesCycle, namedBy),
    looked.size > MAX_REACHED ? `it leads to more than ${MAX_REACHED} apps` : undefined,
  ].flatMap((text) => (text ? [`${DEPENDS_ON_ANNOTATION}: ${text}`] : []));
  const direct = dependsOn.filter(isDirect).flatMap((key) => reached.get(key) ?? []);
  return { self, direct, reached, keys: [...looked], problems };
}

function describeCycle(
  context: GraphContext,
  self: Member,
  last: Member,
  namedBy: ReadonlyMap<string, Member>,
): string {
  const members = [self];
  for (let member: Member | undefined = last; member; member = namedBy.get(member.key))
    members.unshift(member);
  const names = members.map((member) => visibleName(context, self, member));
  return `the apps form a cycle: ${names.join(" -> ")}`;
}

/**
 * Has the shard follow the apps that this one depends on and, once it is being deleted, those that depend on it.
 * A mistake in the annotation shows at once, and not only when it holds a revision back.
 */
export function followPeers(context: GraphContext): Again | Change | undefined {
  const { app, memory, peers } = context;
  if (!peers) return memory.peers && { memory: { peers: undefined } };
  const graph = dependencyGraph(context, peers);
  if (isAgain(graph)) return graph;
  if (!app.metadata.deletionTimestamp) {
    const blockers = graph.problems.map(
      (message): Blocker => ({ code: "dependency", message, shownAs: "SyncError" }),
    );
    return { memory: { peers: graph.keys }, blockers };
  }
  const dependents = peers.dependents();
  const unknown = dependents.filter((key) => !peers.get(key));
  return unknown.length > 0
    ? ask(context, { kind: "followPeers", keys: unknown })
    : { memory: { peers: [...graph.keys, ...dependents] } };
}

/** The watch of the hub can lag without a sign. So before an app goes ahead of others, they are read from the hub. */
export function confirmPeers(
  context: Pick<AppSnapshot, "memory" | "answers">,
  keys: readonly string[],
): Again | undefined {
  const unread = keys.filter((key) => !context.answers.readPeers?.has(key));
  return unread.length > 0 ? ask(context, { kind: "readPeers", keys: unread }) : undefined;
}
