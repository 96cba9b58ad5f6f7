import { appBlockers, type Place, summarize } from "@flotilla/control";
import type { ApiBlocker, ApiWhy, AppExplanation, Application, ClusterView } from "@flotilla/proto";
import { describeError } from "@flotilla/runtime";
import type { ApiSources } from "../sources.ts";

type Sources = Pick<ApiSources, "surroundings" | "writeBlock"> & {
  readonly fleet: Pick<ApiSources["fleet"], "explain">;
};

/** The Application alone can only guess at these. Whatever its shard says is better. */
const GUESSES: readonly string[] = ["not-due", "unseen"];

export function placeOf(sources: Pick<Sources, "surroundings">, app: Application): Place {
  return sources.surroundings(app).place ?? {};
}

export async function explain(sources: Sources, app: Application, signal: AbortSignal): Promise<ApiWhy> {
  const around = sources.surroundings(app);
  const { cluster, owner } = around.place ?? {};
  const answer = cluster && owner ? await askOwner(sources, app, cluster, signal) : { blockers: [] };
  const block = sources.writeBlock(app);
  const blocked = block && !answer.blockers.some(({ message }) => message.includes(block));
  const fromFleet = [...(blocked ? [{ code: "write-block", message: block }] : []), ...answer.blockers];
  return {
    ...answer,
    app: summarize(app, cluster?.name, around),
    reconciledAt: app.status?.reconciledAt,
    cluster,
    owner,
    blockers: mergeBlockers(fromFleet, appBlockers(app, around)),
  };
}

/** Each reason once, though the shard and the Application's status often give the same. */
export function mergeBlockers(fromFleet: readonly ApiBlocker[], ofApp: readonly ApiBlocker[]): ApiBlocker[] {
  const isSaid = (blocker: ApiBlocker): boolean =>
    ofApp.some(
      ({ code, message }) =>
        code === blocker.code ||
        (code === "paused" && blocker.code === "skip-reconcile") ||
        message.endsWith(blocker.message),
    );
  const news = fromFleet.filter((blocker) => !isSaid(blocker));
  return [...news, ...ofApp.filter(({ code }) => !GUESSES.includes(code) || news.length === 0)];
}

async function askOwner(
  { fleet }: Sources,
  { metadata: { namespace, name } }: Application,
  { server, shard }: ClusterView,
  signal: AbortSignal,
): Promise<Partial<AppExplanation> & Pick<AppExplanation, "blockers">> {
  try {
    return await fleet.explain({ server, namespace, name }, signal);
  } catch (error) {
    const message = `its shard ${shard} did not answer: ${describeError(error)}`;
    return { blockers: [{ code: "owner-silent", message, hint: "run: flotilla fleet status" }] };
  }
}
