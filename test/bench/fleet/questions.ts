import assert from "node:assert/strict";
import { streamOf } from "../../support/api-clients.ts";
import { type Fleet, runFlotilla } from "../../support/processes.ts";
import type { World } from "../../support/world.ts";
import { appName } from "./workload.ts";

const ANSWER_TIMEOUT_MS = 600_000;

/** What people ask of a fleet, by the CLI as a whole process and by the routes that the dashboard reads. */
export function questions(world: World, { coordinator }: Fleet): Record<string, () => Promise<unknown>> {
  const env = {
    KUBECONFIG: world.kubeconfig,
    FLOTILLA_NAMESPACE: world.namespace,
    FLOTILLA_SERVER: coordinator.url,
  };
  const cli = (args: string) => async (): Promise<void> => {
    const { code, stderr } = await runFlotilla(args.split(" "), { env, timeoutMs: ANSWER_TIMEOUT_MS });
    assert.equal(code, 0, stderr);
  };
  const streamEveryApp = async (): Promise<void> => {
    for await (const { event, data } of streamOf(coordinator, "apps"))
      if (event === "apps" && data.complete) return;
    throw new Error("the stream ended before it had sent every app");
  };
  const commands = ["app list", `app get ${appName(0)}`, `why ${appName(0)}`, "fleet status"];
  const routes = ["/fleet", "/apps", "/apps?search=app-1", `/apps/NAMESPACE/${appName(0)}/tree`];
  return Object.fromEntries([
    ...commands.map((args) => [`flotilla ${args}`, cli(args)]),
    ...routes.map((route) => [
      `GET ${route}`,
      () => coordinator.json(`/api/v1${route.replace("NAMESPACE", world.namespace)}`),
    ]),
    ["GET /stream, until it has sent every app", streamEveryApp],
  ]);
}
