import { randomUUID } from "node:crypto";
import type { KubeObject } from "@flotilla/proto";
import { type ControlPlane, callEtcd, waitFor } from "@flotilla/sandbox";
import { referenceTo } from "../../support/owners.ts";
import { inParallel } from "../support/index.ts";
import { EtcdWriter } from "./etcd-writer.ts";

const OBJECTS_PER_TRANSACTION = 100;

export function seededName(prefix: string, index: number): string {
  return `${prefix}-${String(index).padStart(7, "0")}`;
}

/** A running pod with the fields that a Deployment's usually has. */
export function pod(name: string, owner?: KubeObject): KubeObject {
  const container = {
    name: "main",
    image: "example.com/app:1",
    ports: [{ name: "http", containerPort: 8080 }],
    env: ["LOG_LEVEL", "REGION", "QUEUE"].map((variable) => ({ name: variable, value: "default" })),
    resources: { requests: { cpu: "100m", memory: "128Mi" }, limits: { memory: "256Mi" } },
    readinessProbe: { httpGet: { path: "/ready", port: "http" } },
  };
  const ownerReferences = owner && [{ ...referenceTo(owner), controller: true }];
  const metadata = { name, labels: { app: "seeded", "pod-template-hash": "5d8f7c9b64" }, ownerReferences };
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata,
    spec: { nodeName: "node-1", containers: [container] },
    status: podStatus(0),
  };
}

export function podStatus(restartCount: number): object {
  const state = { running: { startedAt: "2026-01-01T00:00:00Z" } };
  return {
    phase: "Running",
    conditions: ["Initialized", "Ready", "ContainersReady", "PodScheduled"].map((type) => ({
      type,
      status: "True",
    })),
    containerStatuses: [
      { name: "main", image: "example.com/app:1", imageID: "", ready: true, restartCount, state },
    ],
  };
}

/**
 * Makes `count` objects like `template`, whose name must be `seededName(prefix, 0)`. The first goes
 * through the API server. The others are copies of its stored bytes, put straight into etcd, which is many times faster.
 */
export async function seed(
  plane: ControlPlane,
  namespace: string,
  template: KubeObject,
  count: number,
): Promise<void> {
  const { objects, access } = plane;
  const { name, uid = "" } = (await objects.create(template, namespace)).metadata;
  const { status, kind } = template;
  if (status)
    await objects.patch(
      kind,
      namespace,
      name,
      { status },
      { subresource: "status", fieldManager: "kubelet" },
    );
  const folder = `/registry/${(await objects.typeOf(kind)).plural}/${namespace}/`;
  const { kvs } = await callEtcd<{ kvs: [{ value: string }] }>(access.etcdUrl, "range", {
    key: btoa(folder + name),
  });
  const stored = atob(kvs[0].value);
  const prefix = name.slice(0, name.lastIndexOf("-"));
  const copy = (index: number): [string, Buffer] => {
    // Names and uids keep their lengths, so the stored encoding stays valid.
    const value = stored.replaceAll(name, seededName(prefix, index)).replaceAll(uid, randomUUID());
    return [folder + seededName(prefix, index), Buffer.from(value, "latin1")];
  };
  const etcd = new EtcdWriter(access.etcdUrl);
  await inParallel(Math.ceil((count - 1) / OBJECTS_PER_TRANSACTION), 4, (batch) => {
    const first = 1 + batch * OBJECTS_PER_TRANSACTION;
    const length = Math.min(OBJECTS_PER_TRANSACTION, count - first);
    return etcd.put(Array.from({ length }, (_, offset) => copy(first + offset)));
  }).finally(() => etcd.close());
}

/** Returns once the API server has taken in all that was seeded, so that no measurement pays for that. */
export async function awaitSeeded(
  { objects }: ControlPlane,
  kind: string,
  namespace: string,
  name: string,
): Promise<void> {
  const path = `/api/v1/namespaces/${namespace}/${(await objects.typeOf(kind)).plural}/${name}`;
  // At version 0 the answer comes from the server's watch cache.
  await waitFor(
    `the API server to cache ${name}`,
    () => objects.client.getJson(`${path}?resourceVersion=0`),
    { timeoutMs: 600_000 },
  );
}
