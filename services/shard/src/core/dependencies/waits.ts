import type { Pinned } from "@flotilla/engine";
import { BLOCKER_CONDITIONS, describeAwaited, refKey, shortRevision, sourcesOf } from "@flotilla/proto";
import type { Admitted } from "../admission.ts";
import { type Blocker, warning } from "../blocker.ts";
import { type Again, isAgain } from "../decision.ts";
import type { Change } from "../draft.ts";
import type { Effect } from "../effects.ts";
import type { AppSnapshot } from "../snapshot.ts";
import { renderLatest } from "../sources/desired.ts";
import { NEVER } from "../sources/render-state.ts";
import { confirmPeers, dependencyGraph, type Graph, maySee, peerName } from "./graph.ts";
import type { Peer, PeerView } from "./peer.ts";

/** Why a revision may not be deployed yet. */
export interface Held {
  readonly reason: string;
  /** The conditions of the wait, and the refreshes that it calls for. */
  readonly change: Change;
}

/** Revisions by `refKey`. */
type Revisions = ReadonlyMap<string, string>;

interface Wait {
  readonly message: string;
  readonly isDirect: boolean;
  /** The app must look its own sources up after this, to learn which of the two is behind. */
  readonly lookupMs?: number;
  readonly refresh?: Effect;
}

/** Holds `target` back until the app's dependencies are ready for it. A change to any of them wakes the app. */
export function awaitDependencies(context: Admitted, target: Pinned): Again | Held | undefined {
  const { app, peers } = context;
  if (!peers) return undefined;
  const graph = dependencyGraph(context, peers);
  if (isAgain(graph)) return graph;
  if (graph.problems.length > 0)
    return { reason: `waiting for a correction of ${graph.problems.join("; ")}`, change: {} };
  // Nothing says where a source is heading that only the operation names.
  const followed = new Set(sourcesOf(app.spec).map(refKey));
  const wanted = new Map([...revisionsByRef(target)].filter(([ref]) => followed.has(ref)));
  const needed = predecessors(context, graph, wanted);
  const waits = needed.flatMap(
    (peer) => waitOn(context, peers, peer, wanted, graph.direct.includes(peer)) ?? [],
  );
  if (waits.length === 0)
    return confirmPeers(
      context,
      needed.map(({ key }) => key),
    );
  const lookupMs = Math.max(...waits.map((wait) => wait.lookupMs ?? NEVER));
  const again = lookupMs > NEVER && renderLatest(context, { lookupMs });
  if (again) return again;
  // What happens further up is no news while a direct dependency is not ready, and would rewrite the whole chain.
  const direct = waits.filter(({ isDirect }) => isDirect);
  const messages = (direct.length > 0 ? direct : waits.slice(0, 1)).map(({ message }) => message);
  return {
    reason: messages.join("; "),
    change: {
      blockers: messages.map((message) => warning("dependency", message)),
      afterSave: waits.flatMap(({ refresh }) => refresh ?? []),
    },
  };
}

/** The waits that the app shows now. They stay in view while a heal runs. */
export function shownWaits({ app }: Pick<AppSnapshot, "app">): Blocker[] {
  return (app.status?.conditions ?? []).flatMap(({ type, message }) =>
    type === BLOCKER_CONDITIONS.dependency ? [warning("dependency", message)] : [],
  );
}

function revisionsByRef(pinned: Pinned | undefined): Revisions {
  return new Map(
    pinned?.sources.flatMap((source, index): [string, string][] => {
      const revision = pinned.revisions[index];
      return revision ? [[refKey(source), revision]] : [];
    }),
  );
}

/**
 * The apps that must be ready, nearest first. An app that a commit does not touch is Synced at it without having
 * waited for anything, so its own dependencies on the same ref count too.
 */
function predecessors(context: Admitted, { self, direct, reached }: Graph, wanted: Revisions): Peer[] {
  const shared = ({ follows }: Peer): Peer["follows"] => follows.filter(({ ref }) => wanted.has(ref));
  const visited = new Set(direct);
  for (const peer of visited) {
    const refs = shared(peer);
    if (refs.length > 0 && refs.every(({ isDeployed }) => isDeployed)) continue;
    for (const next of peer.dependsOn.flatMap((key) => reached.get(key) ?? [])) visited.add(next);
  }
  return [...visited].filter(
    (peer) => direct.includes(peer) || (shared(peer).length > 0 && maySee(context, self, peer)),
  );
}

function waitOn(
  context: Admitted,
  peers: PeerView,
  peer: Peer,
  wanted: Revisions,
  isDirect: boolean,
): Wait | undefined {
  const { renders, requests } = context;
  const { key, unready, follows } = peer;
  const wait = (reason: string): Wait => ({
    message: describeAwaited("dependency", peerName(context, key), reason),
    isDirect,
  });
  const { revisionsSeenMs = NEVER, refreshedFor = [] } = peers.get(key) ?? {};
  // Commits have no order that a shard could see. But a lookup that began after the dependency was seen at its
  // commit finds that commit or a later one, and one that began after a request does the same for its commit.
  const lookupMs = Math.max(revisionsSeenMs, requests.operationSeenMs ?? NEVER);
  const heads = revisionsByRef(
    renders.latest.currentAtMs >= lookupMs ? renders.latest.rendered?.pinned : undefined,
  );
  const isBehind = ({ ref, revision }: Peer["follows"][number]): boolean =>
    wanted.has(ref) && (!revision || (revision !== wanted.get(ref) && revision !== heads.get(ref)));
  const behind = peer.isCompared && !peer.isDeleting ? follows.find(isBehind) : undefined;
  if (!behind) return unready === undefined ? undefined : wait(unready);
  const head = heads.get(behind.ref);
  const waiting = wait(`is not at revision ${shortRevision(head ?? wanted.get(behind.ref) ?? "")}`);
  if (!head) return { ...waiting, lookupMs };
  // A refresh that is pending may be older than the commit, so it is waited out and does not count.
  const isDue = !peer.isRefreshing && !refreshedFor.includes(head);
  return isDue ? { ...waiting, refresh: { kind: "refreshPeer", key, revision: head } } : waiting;
}
