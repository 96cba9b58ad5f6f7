import { type ControlPlane, parseMetrics } from "@flotilla/sandbox";
import { usageOf } from "./usage.ts";

const REQUEST_KINDS_SHOWN = 12;

export interface ApiLoad {
  /** Of kube-apiserver and etcd, which share the machine with the product. */
  readonly cpuSeconds: number;
  /** The commonest finished requests, by anyone, as a line of text. */
  readonly requests: string;
}

async function requestCounts(planes: readonly ControlPlane[]): Promise<Map<string, number>> {
  const answers = await Promise.all(planes.map(({ objects }) => objects.client.send({ path: "/metrics" })));
  const totals = answers.flatMap(({ body }) => body.toString().match(/^apiserver_request_total.*/gm) ?? []);
  const counts = new Map<string, number>();
  for (const { labels, value } of parseMetrics(totals.join("\n"))) {
    const key = [labels.verb, labels.resource || labels.subresource, labels.dry_run && "dry run", labels.code]
      .filter(Boolean)
      .join(" ");
    counts.set(key, value + (counts.get(key) ?? 0));
  }
  return counts;
}

/** Returns a function that tells what the API servers have been asked to do since this call. */
export async function trackApiLoad(...planes: readonly ControlPlane[]): Promise<() => Promise<ApiLoad>> {
  const cpu = (): number =>
    planes
      .flatMap(({ apiServer, etcd }) => [apiServer, etcd])
      .reduce((sum, { pid }) => sum + usageOf(pid).cpuSeconds, 0);
  const countsBefore = await requestCounts(planes);
  const cpuBefore = cpu();
  return async () => {
    const cpuSeconds = cpu() - cpuBefore;
    const requests = [...(await requestCounts(planes))]
      .map(([key, count]) => ({ key, count: count - (countsBefore.get(key) ?? 0) }))
      .filter(({ count }) => count > 0)
      .sort((a, b) => b.count - a.count)
      .slice(0, REQUEST_KINDS_SHOWN)
      .map(({ key, count }) => `${count} ${key}`);
    return { cpuSeconds, requests: requests.join(", ") };
  };
}
