import type { ApiStreamEvent } from "@flotilla/proto";
import type { Service } from "@flotilla/sandbox";
import { Redis } from "ioredis";
import type { World } from "./world.ts";

export interface Rule {
  readonly apiGroups: readonly string[];
  readonly resources: readonly string[];
  readonly verbs: readonly string[];
  readonly resourceNames?: readonly string[];
}

export function onApplications(...verbs: string[]): Rule {
  return { apiGroups: ["argoproj.io"], resources: ["applications"], verbs };
}

/** Creates a service account with these rights in the hub namespace, and returns its token. */
export async function tokenWith(world: World, name: string, rules: readonly Rule[]): Promise<string> {
  const { objects, namespace } = world;
  const [apiGroup, metadata] = ["rbac.authorization.k8s.io", { name, namespace }];
  await objects.create({ apiVersion: "v1", kind: "ServiceAccount", metadata });
  await objects.create({ apiVersion: `${apiGroup}/v1`, kind: "Role", metadata, rules });
  await objects.create({
    apiVersion: `${apiGroup}/v1`,
    kind: "RoleBinding",
    metadata,
    roleRef: { apiGroup, kind: "Role", name },
    subjects: [{ kind: "ServiceAccount", ...metadata }],
  });
  return requestToken(world, namespace, name);
}

export async function requestToken({ objects }: World, namespace: string, name: string): Promise<string> {
  const { status } = await objects.client.json<{ status: { token: string } }>({
    method: "POST",
    path: `/api/v1/namespaces/${namespace}/serviceaccounts/${name}/token`,
    body: { apiVersion: "authentication.k8s.io/v1", kind: "TokenRequest", spec: {} },
  });
  return status.token;
}

/** The coordinator's live stream, read as a browser's `fetch` would. Leaving the loop closes it. */
export async function* streamOf(
  coordinator: Service,
  topics: string,
  token?: string,
): AsyncGenerator<ApiStreamEvent> {
  const headers = token ? { authorization: `Bearer ${token}` } : undefined;
  const response = await coordinator.fetch(`/api/v1/stream?topics=${topics}`, {
    headers,
    signal: AbortSignal.timeout(120_000),
  });
  if (!response.ok || !response.body)
    throw new Error(`the stream answered ${response.status}: ${await response.text()}`);
  let rest = "";
  for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
    const frames = (rest + text).split("\n\n");
    rest = frames.pop() ?? "";
    for (const frame of frames) {
      const [, event, data = ""] = /^event: (\w+)\ndata: (.*)$/s.exec(frame) ?? [];
      yield { event, data: JSON.parse(data) } as ApiStreamEvent;
    }
  }
}

export async function flushRedis(world: World): Promise<void> {
  const client = new Redis(world.redis.url, { retryStrategy: null, commandTimeout: 30_000 });
  await client.flushall().finally(() => client.disconnect());
}
