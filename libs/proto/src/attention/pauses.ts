import * as z from "zod";
import type { Cluster } from "../argo/secrets.ts";
import { matchesSelector, parseLabelSelector } from "../syntax/selector.ts";

/** The ConfigMap on the hub with one key for each pause. It exists only while there is one. */
export const PAUSES_CONFIG_MAP = "flotilla-pauses";

const facts = {
  reason: z.string(),
  by: z.string().describe("Who paused."),
  at: z.iso.datetime({ offset: true }),
  until: z.iso.datetime({ offset: true }).optional().describe("When it ends by itself."),
};

/** Strict, because a field that this release does not know might widen the pause. */
const storedPauseSchema = z.discriminatedUnion("scope", [
  z.strictObject({ scope: z.literal("fleet"), ...facts }),
  z.strictObject({ scope: z.enum(["clusters", "project"]), target: z.string().trim().min(1), ...facts }),
]);
export type StoredPause = z.infer<typeof storedPauseSchema>;

export const pauseSchema = z.object({
  id: z.string().describe("Its key in the ConfigMap."),
  scope: z
    .enum(["fleet", "clusters", "project", "unreadable"])
    .describe("A record that cannot be read is `unreadable`, and pauses the whole fleet."),
  target: z.string().optional().describe("The clusters' label selector, or the project's name."),
  ...z.object(facts).partial({ by: true, at: true }).shape,
});
export type Pause = z.infer<typeof pauseSchema>;

/** The id of the pause that stands in while the ConfigMap itself cannot be watched. No key can have it. */
export const UNWATCHED_PAUSE_ID = "(unwatched)";

export interface PausesConfigMap {
  readonly data?: Readonly<Record<string, string>>;
  readonly binaryData?: Readonly<Record<string, string>>;
}

/** Every record, ended ones included. It never throws: what cannot be read is a pause of everything. */
export function readPauses({ data, binaryData }: PausesConfigMap = {}): Pause[] {
  const records = Object.entries({ ...binaryData, ...data }).sort(([a], [b]) => (a < b ? -1 : 1));
  return records.map(([id, text]): Pause => {
    try {
      const { data: pause, error } = storedPauseSchema.safeParse(JSON.parse(text));
      if (error) throw new Error([...(error.issues[0]?.path ?? []), error.issues[0]?.message].join(": "));
      if (pause.scope === "clusters") parseLabelSelector(pause.target);
      return { id, ...pause };
    } catch (error) {
      const problem = error instanceof SyntaxError ? "it is not JSON" : (error as Error).message;
      const reason = `the record ${id} in ConfigMap ${PAUSES_CONFIG_MAP} cannot be read (${problem})`;
      return { id, scope: "unreadable", reason };
    }
  });
}

export function isInForce({ until }: Pause, wallMs: number): boolean {
  return until === undefined || Date.parse(until) > wallMs;
}

/** Whether a pause covers an app of `project` on `cluster`. No selector matches an unknown cluster. */
export function coversApp(
  { scope, target = "" }: Pause,
  project: string,
  cluster: Pick<Cluster, "labels"> | undefined,
): boolean {
  if (scope === "project") return target === (project || "default");
  if (scope !== "clusters") return true;
  return cluster !== undefined && matchesSelector(parseLabelSelector(target), cluster.labels);
}

/** `the fleet`, `project web` or `the clusters env=prod`. */
export function pausedScope({ scope, target }: Pick<Pause, "scope" | "target">): string {
  if (scope === "project") return `project ${target}`;
  return scope === "clusters" ? `the clusters ${target}` : "the fleet";
}

/** The one wording of a pause, in conditions and in every view. */
export function describePause(pause: Pause): string {
  const { scope, by, until, reason } = pause;
  if (scope === "unreadable") return `automation is paused, because ${reason}`;
  return `automation is paused for ${pausedScope(pause)} by ${by}${until ? ` until ${until}` : ""}: ${reason}`;
}

/** What ends a pause. */
export function pauseRemedy({ id, scope, target }: Pause): string {
  if (id === UNWATCHED_PAUSE_ID) return "let Flotilla list and watch the ConfigMaps of its namespace";
  const flags = {
    fleet: "",
    clusters: ` -l '${target}'`,
    project: ` --project ${target}`,
    unreadable: ` --record ${id}`,
  };
  return `to end it, run: flotilla resume${flags[scope]}`;
}
