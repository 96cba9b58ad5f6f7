import { kubeTime } from "@flotilla/proto";
import type { World } from "../../support/world.ts";

/** Calls `write` amid the four patches of an Application that record a first sync. */
export async function bareSync({ apps }: World, name: string, write: () => Promise<void>): Promise<void> {
  const operation = { sync: { revision: "main" } };
  const operationState = { operation, phase: "Running", startedAt: kubeTime(Date.now()) };
  await apps.patch(name, { operation, status: { sync: { status: "OutOfSync" } } });
  await apps.patch(name, { status: { operationState } });
  await write();
  await apps.patch(name, { operation: null, status: { operationState: { phase: "Succeeded" } } });
  await apps.patch(name, { status: { sync: { status: "Synced" } } });
}
