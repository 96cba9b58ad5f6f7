import { join } from "node:path";
import type { KubeObject } from "@flotilla/proto";
import { findProgram, output, productRoot } from "@flotilla/sandbox";
import { parseYamlDocuments } from "@flotilla/yaml";
import type { World } from "./world.ts";

export const CHART = join(productRoot(), "charts/flotilla");

/** Runs a Helm command on the release `flotilla` in a world's hub namespace. */
export function releaseIn(world: World): (command: string, ...args: string[]) => Promise<string> {
  return (command, ...args) =>
    helm(command, "flotilla", ...args, "--kubeconfig", world.kubeconfig, "--namespace", world.namespace);
}

export async function helm(...args: string[]): Promise<string> {
  return output(await findProgram("helm"), args, { timeoutMs: 150_000 });
}

/** The objects of a release named `fleet`, rendered without a cluster. */
export async function renderChart(...args: string[]): Promise<KubeObject[]> {
  const text = await helm("template", "fleet", CHART, "--kube-version", "1.34.0", ...args);
  return parseYamlDocuments(text).filter(Boolean) as KubeObject[];
}
