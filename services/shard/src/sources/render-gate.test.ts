import { setImmediate as turn } from "node:timers/promises";
import { expect, it } from "vitest";
import { RenderGate } from "./render-gate.ts";

it("bounds each lane and the total, but never shuts a lane out", async () => {
  const gate = new RenderGate({ perLane: 3, total: 3 });
  const running = new Map();
  for (const name of ["a1", "a2", "a3", "a4", "b1", "b2", "b3", "c1"]) {
    const work = () => new Promise((end) => running.set(name, end));
    gate.run(name[0], new AbortController().signal, work);
  }
  expect([...running.keys()]).toEqual(["a1", "a2", "a3", "b1", "b2", "c1"]);
  for (const name of ["a2", "a3"]) running.get(name)();
  await turn();
  expect([...running.keys()].slice(6)).toEqual(["b3", "a4"]);
});
