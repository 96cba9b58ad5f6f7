import { DEFAULT_SETTINGS } from "@flotilla/proto";
import { PlainBody } from "@flotilla/runtime";
import { expect, test } from "vitest";
import { LiveReader } from "./live-reader.ts";

test.each([
  [
    "reads the time",
    "return { status = os.time() > obj.notAfter and 'Degraded' or 'Healthy' }",
    "Degraded",
    true,
  ],
  ["does not", "return { status = 'Healthy' }", "Healthy", false],
])("an unchanged object whose health script %s", async (_, healthLua, later, hasTimedHealth) => {
  const object = { apiVersion: "example.com/v1", kind: "Certificate", metadata: { name: "web" } };
  const live = { group: "example.com", kind: "Certificate", name: "web", object, body: new PlainBody("{}") };
  const answers = ["Healthy", "Degraded"];
  const cluster = {
    cache: { view: async () => ({ desired: [], extra: [live], nodes: [] }) },
    health: async () => ({ status: answers.shift() }),
  };
  const settings = { ...DEFAULT_SETTINGS, resourceOverrides: { "example.com/Certificate": { healthLua } } };
  const reader = new LiveReader(cluster, "web");
  const read = () =>
    reader.read(
      { app: { metadata: {} }, settings, memory: {} },
      new Map(),
      { onView() {} },
      { waitFor: (_on, work) => work },
    );
  await read();
  expect(await read()).toMatchObject({ objects: [{ facts: { health: { status: later } } }], hasTimedHealth });
});
