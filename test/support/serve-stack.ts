// `npm run stack`: keeps a control plane running, so that test runs need not start their own.
import { once } from "node:events";
import { mkdir, rm } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { describeError, hasCode } from "@flotilla/runtime";
import { type ControlPlane, cacheFolder, purgeObjects } from "@flotilla/sandbox";
import { STACK_VARIABLE, startHub, writeStackFile } from "./stack.ts";
import { WORLD_OWNER_LABEL } from "./world.ts";

const SWEEP_INTERVAL_MS = 20_000;

function hasEnded(pid: number): boolean {
  try {
    return !process.kill(pid, 0);
  } catch (error) {
    return hasCode(error, "ESRCH");
  }
}

/** Removes the worlds of test runs that were killed before they could. */
async function sweep({ objects, access }: ControlPlane): Promise<void> {
  for (const { metadata } of await objects.list("Namespace", "", WORLD_OWNER_LABEL)) {
    if (hasEnded(Number(metadata.labels?.[WORLD_OWNER_LABEL])))
      await purgeObjects(access.etcdUrl, metadata.name);
  }
}

const file = resolve(process.argv[2] ?? join(cacheFolder(), "stack.json"));
console.error("Starting a Kubernetes control plane...");
const plane = await startHub({ workloads: true });
await mkdir(dirname(file), { recursive: true });
await writeStackFile(file, plane.access);
console.log(`Running until Ctrl-C. In another shell:\n  export ${STACK_VARIABLE}=${file}`);
console.log(`To look inside:\n  kubectl --kubeconfig ${plane.kubeconfig} get applications -A`);

const timer = setInterval(
  () => sweep(plane).catch((error) => console.error(describeError(error))),
  SWEEP_INTERVAL_MS,
);
await Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);
clearInterval(timer);
await rm(file);
await plane.close();
