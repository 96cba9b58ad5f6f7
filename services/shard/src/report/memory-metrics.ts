import { Counter, Gauge, type Registry } from "@flotilla/runtime";
import type { AppBudget } from "../memory/app-budget.ts";

export function registerMemoryMetrics(registry: Registry, { bodies, large }: AppBudget): void {
  const registers = [registry];
  const gauge = (name: string, help: string, read: () => number): Gauge =>
    new Gauge({
      name,
      help,
      registers,
      collect(): void {
        this.set(read());
      },
    });
  gauge("flotilla_memory_packed_bytes", "Compressed manifests and live objects.", () => bodies.keptBytes);
  gauge("flotilla_memory_reserved_bytes", "Set aside for large apps at work.", () => large.heldBytes);
  gauge("flotilla_memory_waiting_apps", "Large apps that wait for their turn.", () => large.waiting);
  new Counter({
    name: "flotilla_memory_dropped_bodies_total",
    help: "Manifests and live objects that were dropped for lack of room.",
    registers,
    collect(): void {
      this.reset();
      this.inc(bodies.drops);
    },
  });
}
