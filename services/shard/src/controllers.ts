import { Caches, cacheFlags, processGauge } from "@flotilla/cache";
import { eventsProcedure } from "@flotilla/control";
import { clusterFactsProcedure } from "@flotilla/ownership";
import { clusterSubject, eventsSubject } from "@flotilla/proto";
import { createRepoClient, type FlagValues, onAbort, sampledGauge, serveProcedure } from "@flotilla/runtime";
import { AppsController } from "./apps/controller.ts";
import { appFlags } from "./apps/flags.ts";
import { AppRouter } from "./apps/router.ts";
import type { Shared } from "./apps/shared.ts";
import { AppBudget } from "./memory/app-budget.ts";
import { listPageBytes } from "./memory/estimate.ts";
import type { Controllers, ShardContext } from "./ownership/assignment.ts";
import { EventRecorder } from "./report/events.ts";
import { registerMemoryMetrics } from "./report/memory-metrics.ts";
import { AppMetrics, countRedisCalls } from "./report/metrics.ts";
import { registerShadowMetrics } from "./report/shadow-metrics.ts";
import { daemonSetPolicyOf, ResourceRules, resourceFlags } from "./resources/index.ts";
import { ManifestStore } from "./sources/manifest-store.ts";
import { Renderer } from "./sources/renderer.ts";
import { RevisionWatch } from "./sources/revision-watch.ts";

export const controllerFlags = { ...appFlags, ...resourceFlags, ...cacheFlags };

/** Everything that a shard does with the assignments that it is given. */
export function createControllers(
  flags: FlagValues<typeof controllerFlags>,
  context: ShardContext,
): Controllers {
  const { clock, log, hub, bus, redis, signal, shardId, newClient } = context;
  const router = new AppRouter(hub, { clock, log, signal });
  const gauge = processGauge(flags.memoryBudget);
  const budget: AppBudget = new AppBudget({
    clock,
    budgetBytes: gauge.budgetBytes,
    level: () => caches.memory.pressure().level,
    cacheBytes: () => caches.bytes,
  });
  const { bodies, roomBytes } = budget;
  const pageBytes = Math.min(flags.listPageBytes, listPageBytes(roomBytes, flags.listSemaphore));
  const caches = new Caches({ ...flags, listPageBytes: pageBytes }, { ...context, bodies }, gauge);
  const renderer = new Renderer(hub, createRepoClient({ bus, clock }), clock);
  const shared: Shared = {
    clock,
    log,
    hub,
    redis,
    newClient,
    policy: { ...flags, daemonSets: daemonSetPolicyOf(flags) },
    applyConcurrency: flags.applyConcurrency,
    budget,
    manifests: new ManifestStore(bodies),
    caches,
    renderer,
    revisions: new RevisionWatch({ ...context, renderer }),
    rules: new ResourceRules({ settings: () => hub.settings, clock, flags, bodies }),
    events: new EventRecorder(flags.events, context),
    metrics: new AppMetrics(context.metrics, flags, () =>
      [...router.controllers.values()].flatMap((controller) => [...controller.served()]),
    ),
    watch: router.watch,
    peers: router.peers,
    observe: (app) => router.observe(app),
  };
  registerShadowMetrics(context.metrics, () =>
    [...router.controllers.values()].flatMap((controller) => controller.shadowed() ?? []),
  );
  sampledGauge(
    context.metrics,
    "flotilla_oldest_lookup_age_seconds",
    "How far the least current app of a cluster may be behind its repositories.",
    () => [...router.controllers.values()].flatMap((controller) => controller.oldestLookup()),
    ["server"],
  );
  registerMemoryMetrics(context.metrics, budget);
  countRedisCalls(context.metrics, redis, shardId);
  redis.connects.add(() => {
    for (const controller of router.controllers.values()) controller.viewsLost();
  });
  onAbort(signal, () => void shared.rules.close());
  return {
    startController(assignment) {
      const controller = router.open(
        assignment,
        (appsKnown) => new AppsController(shared, assignment, appsKnown),
      );
      const subject = eventsSubject(assignment.cluster.server);
      onAbort(
        assignment.signal,
        serveProcedure(bus, subject, eventsProcedure, (request) => controller.events(request)),
      );
      onAbort(
        assignment.signal,
        serveProcedure(bus, clusterSubject(assignment.cluster.server, "facts"), clusterFactsProcedure, () =>
          controller.facts(),
        ),
      );
      return controller;
    },
    appWatchAgeMs: () => router.sinceContactMs,
    memory() {
      const { level } = caches.memory.pressure();
      return {
        memoryBytes: process.memoryUsage.rss(),
        memoryBudgetBytes: caches.memory.budgetBytes,
        roomBytes: Math.round(roomBytes),
        full: level !== "normal",
      };
    },
  };
}
