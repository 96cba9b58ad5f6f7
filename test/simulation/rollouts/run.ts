import { controllerSettings, type Sources } from "@flotilla/appset";
import { DEFAULT_BRAKE } from "@flotilla/appset/hold";
import { RefusedError, type RolloutWish, rolloutOfSet, rolloutRequest } from "@flotilla/control";
import { KubeError } from "@flotilla/kube";
import {
  type ApplicationSet,
  ARGO_API_VERSION,
  ROLLOUT_REQUEST_ANNOTATION,
  RolloutAnnotation,
  rolloutRecordOf,
} from "@flotilla/proto";
import { FakeClock } from "@flotilla/runtime";
import { Reconciler } from "../../../services/coordinator/src/appsets/reconciler.ts";
import { Random } from "../random.ts";
import { Checks, type Terms, targetOf } from "./checks.ts";
import { Hub } from "./hub.ts";
import { type Content, ServedCluster } from "./shards.ts";

const STEPS = [["a1", "a2"], ["b1", "b2"], ["c1"]];
const NAMES = STEPS.flat();
const FAULTY_SECONDS = 120;
const CALM_SECONDS = 200;
const LAG_SECONDS = 4;
const SETTINGS = controllerSettings({}, "argocd");

function setFor({ soakMs, budget, gates }: Terms, maxUpdate: number): ApplicationSet {
  const annotations = {
    [RolloutAnnotation.soak]: `${soakMs}ms`,
    ...(budget > 0 && { [RolloutAnnotation.maxFailures]: String(budget) }),
    ...(gates.length > 0 && { [RolloutAnnotation.gates]: gates.join(", ") }),
  };
  const steps = STEPS.map((values) => ({
    matchExpressions: [{ key: "name", operator: "In", values }],
    maxUpdate,
  }));
  return {
    apiVersion: ARGO_API_VERSION,
    kind: "ApplicationSet",
    metadata: {
      name: "set",
      namespace: "argocd",
      uid: "set",
      resourceVersion: "0",
      generation: 1,
      annotations,
    },
    spec: {
      generators: [{ list: { elements: NAMES.map((name) => ({ name })) } }],
      template: {
        metadata: { name: "{{name}}", labels: { name: "{{name}}" } },
        spec: { project: "default", destination: {}, source: { repoURL: "repo", path: "p1" } },
      },
      strategy: { type: "RollingSync", rollingSync: { steps } },
    },
  };
}

/** The coordinator's real passes over one set, against model shards, second by second. */
class Run {
  readonly checks: Checks;
  readonly #random: Random;
  readonly #clock = new FakeClock();
  readonly #branch: Record<string, Content>[] = [];
  readonly #clusters: ServedCluster[];
  readonly #hub: Hub;
  #reconciler: Reconciler | undefined;
  #isCalm = false;
  #second = 0;

  constructor(seed: number) {
    const random = new Random(seed);
    const terms = {
      steps: STEPS,
      soakMs: random.integer(2, 8) * 1000,
      budget: random.integer(0, 1),
      gates: random.pick([[], [2], [3], [2, 3]]) ?? [],
      lagMs: LAG_SECONDS * 1000,
    };
    this.#random = random;
    this.checks = new Checks(terms);
    this.#clusters = NAMES.map((name) => new ServedCluster(name, this.#branch, random));
    this.#hub = new Hub(setFor(terms, random.integer(1, 2)));
    this.#hub.onOperation = (app) => this.checks.seeOperation(app, rolloutRecordOf(this.#hub.set));
    this.#hub.interfere = () => {
      if (this.#reconciler && !this.#isCalm && random.chance(0.03)) this.#reconciler = undefined;
      // A leader that has died writes nothing more. One that lives may lose a request or its answer.
      if (!this.#reconciler || (!this.#isCalm && random.chance(0.02)))
        throw new KubeError("Unreachable", "lost");
    };
    this.#commit(NAMES);
  }

  get #path(): string | undefined {
    return this.#hub.set.spec.template.spec.source?.path;
  }

  #commit(changed: readonly string[], flaw?: Content["flaw"]): void {
    const content = { version: this.#branch.length, flaw };
    this.#branch.push({
      ...this.#branch.at(-1),
      ...Object.fromEntries(changed.map((name) => [name, content])),
    });
  }

  #editSpec(): void {
    const { metadata, spec } = this.#hub.set;
    const generation = (metadata.generation ?? 0) + 1;
    const source = { repoURL: "repo", path: `p${generation}` };
    const template = { ...spec.template, spec: { ...spec.template.spec, source } };
    this.#hub.putSet({
      ...this.#hub.set,
      metadata: { ...metadata, generation },
      spec: { ...spec, template },
    });
  }

  #ask(wish: Pick<RolloutWish, "action" | "rollback">): void {
    const { set } = this.#hub;
    const seen = rolloutOfSet(set);
    if (!seen?.isCurrent) return;
    try {
      const stamp = { token: this.#random.id(), at: new Date(this.#clock.wallMs()).toISOString() };
      const request = rolloutRequest(set, { ...wish, id: seen.id, by: "ops" }, stamp);
      if (request.step) this.checks.promoted(request.step, targetOf(seen.revisions[0], this.#path));
      const annotations = {
        ...set.metadata.annotations,
        [ROLLOUT_REQUEST_ANNOTATION]: JSON.stringify(request),
      };
      this.#hub.putSet({ ...set, metadata: { ...set.metadata, annotations } });
    } catch (error) {
      if (!(error instanceof RefusedError)) throw error;
    }
  }

  #disturb(): void {
    const random = this.#random;
    const flaw = random.chance(0.3) ? random.pick(["degrades", "fails"] as const) : undefined;
    if (random.chance(0.025))
      this.#commit(random.chance(0.5) ? NAMES : NAMES.filter(() => random.chance(0.5)), flaw);
    if (random.chance(0.005)) this.#editSpec();
    if (random.chance(0.01)) this.#ask({ action: "pause" });
    if (random.chance(0.008)) this.#ask({ action: "abort", rollback: random.chance(0.7) });
    for (const cluster of this.#clusters)
      for (const fault of ["isUnreachable", "isSick", "isUnserved"] as const)
        if (random.chance(cluster[fault] ? 0.25 : 0.006)) cluster[fault] = !cluster[fault];
  }

  /** No more help than the status asks for: a commit only after a bad one or an abort. */
  #mend(): void {
    const isFlawed = Object.values(this.#branch.at(-1) ?? {}).some(({ flaw }) => flaw);
    const record = rolloutRecordOf(this.#hub.set);
    if (isFlawed || (record?.aborted && record.revisions[0] === `r${this.#branch.length - 1}`))
      this.#commit(NAMES);
  }

  async #lead(): Promise<void> {
    const hub = this.#hub;
    if (!this.#reconciler && this.#random.chance(0.7)) return;
    const isShown = (): boolean => this.#second % LAG_SECONDS === 0 || this.#random.chance(0.6);
    if (!this.#reconciler || isShown()) hub.showSet();
    for (const name of NAMES) if (!this.#reconciler || isShown()) hub.show(name);
    this.#reconciler ??= new Reconciler({
      world: {
        settings: () => SETTINGS,
        owned: () => new Map(hub.seenApps),
        validator: () => () => undefined,
        sources: () => ({}) as Sources,
        jqPaths: async () => [],
      },
      clock: this.#clock,
      brake: DEFAULT_BRAKE,
      settleMs: 0,
    });
    const rethrowUnlessFromHub = (error: unknown): void => {
      if (!(error instanceof KubeError)) throw error;
    };
    const outcome = await this.#reconciler
      .reconcile(hub.seenSet, hub.store, new AbortController().signal)
      .catch(rethrowUnlessFromHub);
    if (outcome?.kind === "fault") rethrowUnlessFromHub(outcome.error);
  }

  async #tick(): Promise<void> {
    const [hub, random] = [this.#hub, this.#random];
    this.#second++;
    await this.#clock.advance(1000);
    const wallMs = this.#clock.wallMs();
    if (this.#isCalm) this.#mend();
    else this.#disturb();
    if (random.chance(0.3)) this.#ask({ action: "promote" });
    if (rolloutRecordOf(hub.set)?.paused && random.chance(0.15)) this.#ask({ action: "resume" });
    for (const cluster of this.#clusters) {
      const app = hub.apps.get(cluster.name);
      if (app && !cluster.isUnserved && random.chance(0.8)) hub.putApp(cluster.reconcile(app, wallMs));
    }
    const specs = hub.set.metadata.generation ?? 1;
    const targets = this.#branch.flatMap((_, commit) =>
      Array.from({ length: specs }, (_, spec) => targetOf(`r${commit}`, `p${spec + 1}`)),
    );
    this.checks.seeApps(hub.apps, targets, wallMs);
    await this.#lead();
    this.checks.seeRecord(rolloutRecordOf(hub.set), this.#branch.length + 2 * specs - 1);
  }

  #hasConverged(): boolean {
    const head = `r${this.#branch.length - 1}`;
    const isComplete = rolloutRecordOf(this.#hub.set)?.state === "Complete";
    return isComplete && this.#clusters.every((cluster) => cluster.holds(head, this.#path));
  }

  async play(trace?: (line: string) => void): Promise<void> {
    const { violations } = this.checks;
    while (violations.length === 0 && !(this.#isCalm && this.#hasConverged())) {
      await this.#tick();
      const { set } = this.#hub;
      const { id, revisions, message } = rolloutRecordOf(set) ?? {};
      trace?.(
        `${this.#second}s head r${this.#branch.length - 1} ${this.#path}: ${id} ${revisions} ${message}`,
      );
      if (this.#second === FAULTY_SECONDS + CALM_SECONDS) violations.push(`it did not converge: ${message}`);
      if (this.#second !== FAULTY_SECONDS) continue;
      this.#isCalm = true;
      for (const cluster of this.#clusters)
        Object.assign(cluster, { isUnreachable: false, isSick: false, isUnserved: false });
    }
  }
}

/** Runs seeds `first` to `last`. A violation comes with its seed, and with what the set said in the seconds before. */
export async function simulateRollouts(
  first: number,
  last: number,
): Promise<{ readonly failures: string[]; readonly reached: string[] }> {
  const failures: string[] = [];
  const reached = new Set<string>();
  for (let seed = first; seed <= last; seed++) {
    const run = new Run(seed);
    const lines: string[] = [];
    await run.play((line) => lines.push(line));
    for (const one of run.checks.reached) reached.add(one);
    const [violation] = run.checks.violations;
    if (violation) failures.push([`seed ${seed}: ${violation}`, ...lines.slice(-15)].join("\n"));
  }
  return { failures, reached: [...reached].sort() };
}
