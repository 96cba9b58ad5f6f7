import { isKubeError } from "@flotilla/kube";
import { type Clock, inBackground, type Logger, sleep } from "@flotilla/runtime";
import type { GroupKind } from "../api.ts";
import type { ListPriority } from "../budget/list-gate.ts";
import type { Feed } from "../feed/feed.ts";
import type { FeedSet } from "../feed/feed-set.ts";
import type { Reader } from "../feed/reader.ts";
import type { CacheFlags } from "../flags.ts";
import { getOrCreate } from "../maps.ts";
import type { Entry } from "../store/entry.ts";
import type { Store } from "../store/store.ts";
import type { Interests } from "../view/interests.ts";
import type { Doubt } from "./doubt.ts";
import { type Check, planChecks } from "./plan.ts";
import type { Repairs } from "./repairs.ts";
import { Rota } from "./rota.ts";

export interface AuditContext {
  readonly store: Store;
  readonly feeds: FeedSet;
  readonly reader: Reader;
  readonly interests: Interests;
  readonly repairs: Repairs;
  readonly doubt: Pick<Doubt, "isRaised" | "raise">;
  readonly flags: CacheFlags;
  readonly clock: Clock;
  readonly log: Pick<Logger, "debug" | "warn">;
  /** How much of the budget this shard may spend. */
  fraction(): number;
  onRequest(): void;
}

type Task = readonly [feed: Feed, check: Check];
type Pace = () => Promise<void>;

const DEFAULT_INTERVAL_MS = 50_000;
const TREE_SHARE = 0.75;
const FULL_PASS_FACTOR = 15;
/** While nothing is in doubt, one in this many full passes is made, which is one about every hour. */
const TRUSTING_FACTOR = 5;
/** If the audit of a watch is this many intervals late, the watch is no longer trusted. */
const OVERRUN_FACTOR = 2;
/** How often the checks are planned again while trees change. */
const PLANS_PER_INTERVAL = 10;
/** A timer can fire this much before its time. */
const TIMER_SLACK_MS = 2;
/** The server keeps a list's continue token for at least five minutes. */
const LIST_LIFE_MS = 4 * 60_000;
const AUDIT_LIST_PAGES = 1;
const REFRESH_LIST_PAGES = 4;

/** Compares the store with the API server, to catch what a watch lost without any sign. */
export class Auditor {
  readonly #intervalMs: number;

  constructor(private readonly context: AuditContext) {
    this.#intervalMs = context.flags.auditIntervalMs ?? DEFAULT_INTERVAL_MS;
  }

  /** Two loops run side by side, so that the slow one over everything never delays that over app trees. */
  start(signal: AbortSignal): void {
    if (this.context.flags.auditBudget === 0) return;
    inBackground("the audit of app trees", signal, () => this.#auditTrees(signal));
    inBackground("the full audit", signal, () => this.#auditEverything(signal));
  }

  /** Checks one app's tree now, outside the budget. */
  async verify(app: string, signal: AbortSignal): Promise<void> {
    const tasks = this.#plan([app], REFRESH_LIST_PAGES);
    await Promise.all(tasks.map((task) => this.#check(task, "needed", signal)));
  }

  /** The checks are spread evenly over the interval, so that their answers can stand in for probes of the cluster. */
  async #auditTrees(signal: AbortSignal): Promise<void> {
    const { clock, interests, doubt } = this.context;
    const rota = new Rota<Task>();
    const replanMs = this.#intervalMs / PLANS_PER_INTERVAL;
    let planned = { atMs: clock.nowMs(), views: 0 };
    // Clusters that were opened together drift apart.
    for (let checkedMs = clock.nowMs() - Math.random() * replanMs; ; ) {
      const dueMs = (): number => checkedMs + this.#intervalMs / rota.size;
      await sleep(clock, Math.min(dueMs() - clock.nowMs(), this.#intervalMs / 6), signal);
      const nowMs = clock.nowMs();
      if (nowMs - planned.atMs >= (planned.views === interests.views ? this.#intervalMs : replanMs)) {
        rota.update(this.#planTrees(), nowMs);
        planned = { atMs: nowMs, views: interests.views };
      }
      const turn = nowMs + TIMER_SLACK_MS >= dueMs() ? rota.take(nowMs) : undefined;
      if (!turn) continue;
      // The checks after a long list make up the time that it took.
      checkedMs = Math.max(dueMs(), nowMs - this.#intervalMs);
      if (turn.waitedMs > this.#intervalMs * OVERRUN_FACTOR) doubt.raise("the audit is behind");
      await this.#audit(turn.check, TREE_SHARE, signal);
    }
  }

  #planTrees(): Map<string, Task> {
    const { interests, feeds } = this.context;
    const tasks = this.#plan([...interests.apps.keys()], AUDIT_LIST_PAGES);
    const spotChecked = new Set(tasks.flatMap(([feed, { by }]) => (by === "get" ? [feed] : [])));
    for (const feed of feeds.all()) feed.setSpotChecked(spotChecked.has(feed));
    return new Map(tasks.map((task) => [`${task[0].label} ${Object.values(task[1])}`, task]));
  }

  async #auditEverything(signal: AbortSignal): Promise<void> {
    const { clock, flags, feeds, doubt } = this.context;
    const intervalMs = this.#intervalMs * FULL_PASS_FACTOR;
    let dueMs = clock.nowMs() + intervalMs * (1 - Math.random() / 4);
    for (let pass = 1; ; pass++) {
      await sleep(clock, dueMs - clock.nowMs(), signal);
      dueMs = clock.nowMs() + intervalMs;
      if (flags.auditIntervalMs === undefined && !doubt.isRaised && pass % TRUSTING_FACTOR > 0) continue;
      for (const feed of [...feeds.all()]) {
        // A list that would outlast its continue token is made one namespace at a time. A part's pace changes with its apps.
        const maxObjects = (LIST_LIFE_MS / this.#paceMs(1 - TREE_SHARE)) * flags.listPageSize;
        const buckets = feed.size > maxObjects ? feed.table.bucketsIn(feed.namespace) : [undefined];
        for (const bucket of buckets)
          await this.#audit([feed, { by: "list", namespace: bucket?.namespace }], 1 - TREE_SHARE, signal);
      }
    }
  }

  #paceMs(share: number): number {
    return 60_000 / (this.context.flags.auditBudget * this.context.fraction() * share);
  }

  /** Makes one check within its share of the budget. It rejects only when `signal` aborts. */
  async #audit(task: Task, share: number, signal: AbortSignal): Promise<void> {
    const { clock, log, doubt, onRequest } = this.context;
    const [{ state, label: kind }, { namespace }] = task;
    // A feed that knows of its trouble is mending it already.
    if (state !== "fresh") return;
    const pace = async (): Promise<void> => {
      await sleep(clock, this.#paceMs(share), signal);
      onRequest();
    };
    await this.#check(task, "background", signal, pace).catch((err: unknown) => {
      signal.throwIfAborted();
      doubt.raise("an audit request failed");
      if (!isKubeError(err, "Expired")) return log.debug({ err, kind }, "an audit request failed");
      const message = "the audit cannot finish listing a kind before the list expires; raise --audit-budget";
      log.warn({ kind, namespace }, message);
    });
  }

  async #check([feed, check]: Task, priority: ListPriority, signal: AbortSignal, pace?: Pace): Promise<void> {
    const { reader, repairs } = this.context;
    const target = feed.within(check.namespace);
    const onDifference = (entry: Entry): void => repairs.corrected(feed, entry);
    if (check.by === "list") {
      await reader.scan(target, {
        bodies: feed.checkedBodies,
        priority: () => priority,
        pace,
        onDifference,
        signal,
      });
    } else {
      await pace?.();
      await reader.reread(target, check.name, { metadataOnly: true, onDifference, signal });
    }
  }

  #plan(apps: readonly string[], alwaysListPages: number): Task[] {
    const { listPageSize } = this.context.flags;
    const tasks = [...this.#shownBy(apps)].flatMap(([feed, byNamespace]) => {
      const shown = Array.from(byNamespace, ([namespace, names]) => ({
        namespace,
        names,
        size: feed.table.buckets.get(namespace)?.entries.size ?? 0,
      }));
      return planChecks(shown, feed.size, listPageSize, alwaysListPages).map((check): Task => [feed, check]);
    });
    // Pods change most, so they lose the most events.
    return tasks.sort(
      ([one], [other]) => Number(other.type.kind === "Pod") - Number(one.type.kind === "Pod"),
    );
  }

  /** Names by namespace by feed. A namespace with no names may hold children whose creation was missed. */
  #shownBy(apps: readonly string[]): Map<Feed, Map<string, Set<string>>> {
    const { store, feeds, interests } = this.context;
    const shown = new Map<Feed, Map<string, Set<string>>>();
    const namesIn = (feed: Feed | undefined, namespace: string): Set<string> | undefined => {
      if (!feed?.isLoaded) return undefined;
      return getOrCreate(
        getOrCreate(shown, feed, () => new Map()),
        namespace,
        () => new Set<string>(),
      );
    };
    const add = (kind: GroupKind, namespace: string, name: string): void => {
      const names = namesIn(feeds.covering(kind, namespace), namespace);
      if (!names?.size) for (const child of feeds.childrenOf(kind, namespace)) namesIn(child, namespace);
      names?.add(name);
    };
    for (const app of apps) {
      for (const ref of interests.apps.get(app)?.desired.values() ?? []) add(ref, ref.namespace, ref.name);
      for (const { bucket, name } of store.withDescendants(interests.rootsOf(app)))
        add(bucket.table, bucket.namespace, name);
    }
    return shown;
  }
}
