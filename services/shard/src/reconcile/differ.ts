import { scrubSecretValues } from "@flotilla/engine";
import { type Job, yieldToEventLoop } from "@flotilla/runtime";
import type { DiffAnswer, DiffQuestion, Verdict } from "../core/compare/verdict.ts";
import type { AppSnapshot } from "../core/snapshot.ts";
import type { Manifest } from "../core/sources/rendered.ts";
import type { Comparison } from "../resources/index.ts";
import { toFailure } from "./failure.ts";
import type { ClusterPort } from "./ports.ts";

/** Diffs between turns of the event loop. */
export const DIFF_SLICE = 50;
/** The diff of a longer manifest has a turn to itself. */
const LONG_BYTES = 64 << 10;

type DiffContext = Pick<AppSnapshot, "app" | "apis">;

/** Makes one app's diffs, and keeps their verdicts for as long as the manifests live. */
export class Differ {
  readonly verdicts = new WeakMap<Manifest, Verdict>();
  /** How many verdicts have been reached, so that the views can tell when there is a new one. */
  count = 0;

  constructor(private readonly cluster: Pick<ClusterPort, "diff">) {}

  async answer(
    snapshot: DiffContext & Pick<AppSnapshot, "renders">,
    questions: readonly DiffQuestion[],
    job: Job,
  ): Promise<[Manifest, DiffAnswer][]> {
    const answers: [Manifest, DiffAnswer][] = [];
    for (const question of questions) {
      const { manifest } = question.placed;
      if (answers.length % DIFF_SLICE === DIFF_SLICE - 1 || manifest.body.length > LONG_BYTES)
        await yieldToEventLoop();
      const answer = await this.#answer(snapshot, question, job);
      answers.push([manifest, answer]);
      if (answer.kind !== "diffed") continue;
      const lookupMs = snapshot.renders.latest.endedMs;
      this.verdicts.set(manifest, { inputs: answer.inputs, modified: answer.diff.modified, lookupMs });
      this.count++;
    }
    return answers;
  }

  diff(
    { app, apis }: DiffContext,
    { desired, placed, present }: Omit<DiffQuestion, "inputs">,
    job: Job,
  ): Promise<Comparison> {
    const { group, kind, version } = placed.address;
    const type = apis?.catalog.find(group, kind, version);
    const request = { desired: desired.target(placed), live: present.live.object, app, type };
    return job.waitFor("cluster", this.cluster.diff(request, job.signal));
  }

  async #answer(context: DiffContext, question: DiffQuestion, job: Job): Promise<DiffAnswer> {
    const { desired, placed, present, inputs } = question;
    try {
      const diff = await this.diff(context, question, job);
      return diff.unknownBecause
        ? { kind: "undecided", inputs, reason: diff.unknownBecause }
        : { kind: "diffed", inputs, diff };
    } catch (error) {
      const { code, message, isInterruption } = toFailure(error, job.signal);
      const reason = scrubSecretValues(message, [desired.target(placed), present.live.object]);
      return { kind: "failed", inputs, reason, isTransient: isInterruption || code === "ServerError" };
    }
  }
}
