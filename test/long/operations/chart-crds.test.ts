import { expect, test } from "vitest";
import { CHART, helm } from "../../support/chart.ts";
import {
  argoCrds,
  closeAfterTest,
  Objects,
  scratchFolder,
  startHub,
  writeKubeconfig,
} from "../../support/index.ts";

test.for([
  ["without Argo CD's CRDs", []],
  ["with Argo CD's CRDs", argoCrds()],
])("%s, the chart installs, upgrades and uninstalls, and keeps Applications", async ([, crds], { skip }) => {
  skip(!crds, "Argo CD's CRDs are not beside this checkout");
  const { access } = closeAfterTest(await startHub({ crds, workloads: false }));
  const objects = closeAfterTest(new Objects(access));
  const kubeconfig = await writeKubeconfig(`${scratchFolder("chart")}/kubeconfig`, access, "argocd");
  const run = (command, ...args) => helm(command, "flotilla", ...args, "--kubeconfig", kubeconfig);
  const generations = async () =>
    (await objects.list("CustomResourceDefinition", "")).map(({ metadata }) => metadata.generation);

  await run("install", CHART, "--create-namespace");
  const spec = { project: "default", destination: { name: "in-cluster" } };
  await objects.create(
    { apiVersion: "argoproj.io/v1alpha1", kind: "Application", metadata: { name: "kept" }, spec },
    "argocd",
  );
  await run("upgrade", CHART, "--set", "shard.replicas=7");
  expect((await objects.get("StatefulSet", "argocd", "flotilla-shard")).spec.replicas).toBe(7);
  await run("uninstall");

  expect(await generations()).toEqual([1, 1, 1]);
  expect((await objects.get("Application", "argocd", "kept")).metadata.deletionTimestamp).toBeUndefined();
  expect(await objects.find("AppProject", "argocd", "default")).toBeDefined();
});
