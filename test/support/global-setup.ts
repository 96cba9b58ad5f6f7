import { existsSync } from "node:fs";
import { join } from "node:path";
import { isListening, putOnPath, scratchFolder } from "@flotilla/sandbox";
import { STACK_VARIABLE, sharedPlane, startHub, writeStackFile } from "./stack.ts";

/** Starts the control plane that all test files share, unless one is running already. */
export default async function setUp(): Promise<(() => Promise<void>) | undefined> {
  await putOnPath(["nats-server", "redis-server", "kubectl"]);
  // No program that a test starts may find the developer's own clusters.
  process.env.KUBECONFIG = "/dev/null";
  const given = process.env[STACK_VARIABLE];
  if (given) {
    if (existsSync(given) && (await isListening(Number(new URL(sharedPlane().server).port))))
      return undefined;
    throw new Error(
      `${STACK_VARIABLE} names ${given}, but no such stack is running. Run "npm run stack", or unset it.`,
    );
  }
  console.error("Starting a Kubernetes control plane...");
  const plane = await startHub({ workloads: true });
  const file = join(scratchFolder("stack"), "stack.json");
  await writeStackFile(file, plane.access);
  process.env[STACK_VARIABLE] = file;
  return () => plane.close();
}
