import type { RemoteRows } from "@flotilla/appset";
import type { Project } from "@flotilla/engine";
import type { Hub } from "@flotilla/hub";
import { clusterFactsProcedure } from "@flotilla/ownership";
import { type ApplicationSet, type ClusterFacts, clusterSubject } from "@flotilla/proto";
import {
  callProcedure,
  describeError,
  FlotillaError,
  hasCode,
  type PreviewClient,
  type Semaphore,
} from "@flotilla/runtime";
import type { CoordinatorContext } from "../context.ts";
import type { Branch } from "./branch.ts";
import type { Diffs } from "./diffs.ts";
import type { PreviewFlags } from "./flags.ts";
import type { Stored } from "./stored.ts";
import type { Name } from "./subjects.ts";

const FACTS_TIMEOUT_MS = 5_000;

/** What one preview works with. */
export interface Run {
  readonly context: CoordinatorContext;
  readonly flags: PreviewFlags;
  readonly repo: PreviewClient;
  /** Large renders and the generations of sets take turns, across all previews, to bound memory. */
  readonly heavy: Semaphore;
  readonly branch: Branch;
  readonly stored: Stored;
  readonly diffs: Diffs;
  readonly maySeeFleet: boolean;
  /** Aborts at the deadline, and when the caller disconnects. */
  readonly signal: AbortSignal;
  /** Whether the caller may read the app or set. */
  isVisible(subject: Name): Promise<boolean>;
  /** How long ago the preview began. A repo-server may reuse any lookup of refs that is younger. */
  ageMs(): number;
  /** What a stored set's code hosts and plugins have answered lately. Previews must not use up their rate limits. */
  remoteRowsOf(set: ApplicationSet): RemoteRows["remoteRows"];
  /** The facts, or why there are none. */
  factsOf(server: string): Promise<ClusterFacts | string>;
}

/** Throws where the project is missing or invalid. */
export function projectNamed(hub: Hub, name: string): Project {
  const resolved = hub.project(name);
  return resolved.kind === "project" ? resolved.project : cannotJudge(resolved.message);
}

export function cannotJudge(message: string): never {
  throw new FlotillaError("invalid", message);
}

/** Asks once for each cluster. Clusters that are alike share one answer in memory. */
export function factsAsker({ bus }: CoordinatorContext, signal: AbortSignal): Run["factsOf"] {
  const byServer = new Map<string, Promise<ClusterFacts | string>>();
  const distinct = new Map<string, ClusterFacts>();
  const ask = async (server: string): Promise<ClusterFacts | string> => {
    try {
      const options = { timeoutMs: FACTS_TIMEOUT_MS, signal };
      const facts = await callProcedure(
        bus,
        clusterSubject(server, "facts"),
        clusterFactsProcedure,
        {},
        options,
      );
      const key = JSON.stringify(facts);
      if (!distinct.has(key)) distinct.set(key, facts);
      return distinct.get(key) ?? facts;
    } catch (error) {
      const silence = "no shard holds it, or its shard is of an earlier release";
      const cause = hasCode(error, "no-responders") ? silence : describeError(error);
      return `the version and APIs of its cluster are not known: ${cause}`;
    }
  };
  return (server) => {
    const facts = byServer.get(server) ?? ask(server);
    byServer.set(server, facts);
    return facts;
  };
}
