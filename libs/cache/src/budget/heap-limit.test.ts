import { once } from "node:events";
import { setFlagsFromString } from "node:v8";
import { Worker } from "node:worker_threads";
import { expect, test } from "vitest";
import { processGauge } from "./memory-budget.ts";

test("a worker thread keeps its own heap limit in a shard, whose limit is lifted", async () => {
  setFlagsFromString("--max-old-space-size=1048576");
  processGauge(undefined);
  const report = `require("node:worker_threads").parentPort.postMessage(require("node:v8").getHeapStatistics())`;
  const worker = new Worker(report, { eval: true, resourceLimits: { maxOldGenerationSizeMb: 128 } });
  const [heap] = await once(worker, "message");
  expect(heap.heap_size_limit).toBeLessThan(512 << 20);
});
