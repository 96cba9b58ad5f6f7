import { Counter, type Registry, sampledGauge } from "@flotilla/runtime";
import type { AppBudget } from "../memory/app-budget.ts";

export function registerMemoryMetrics(registry: Registry, { bodies, large }: AppBudget): void {
  sampledGauge(
    registry,
    "flotilla_memory_packed_bytes",
    "Compressed manifests and live objects.",
    () => bodies.keptBytes,
  );
  sampledGauge(
    registry,
    "flotilla_memory_reserved_bytes",
    "Set aside for large apps at work.",
    () => large.heldBytes,
  );
  sampledGauge(
    registry,
    "flotilla_memory_waiting_apps",
    "Large apps that wait for their turn.",
    () => large.waiting,
  );
  new Counter({
    name: "flotilla_memory_dropped_bodies_total",
    help: "Manifests and live objects that were dropped for lack of room.",
    registers: [registry],
    collect(): void {
      this.reset();
      this.inc(bodies.drops);
    },
  });
}
