import { API_ROOT, type ApiFleet } from "@flotilla/proto";
import { Coordinator } from "../coordinator/client.ts";
import { withHub } from "../hub/connect.ts";
import { appNames } from "../hub/select.ts";
import type { Given } from "./complete.ts";

const TIMEOUT_MS = 3000;

export async function lookUp(argument: string, given: Given): Promise<string[]> {
  if (argument === "app") {
    return withHub({ ...given, namespace: given.namespace ?? "" }, (hub) => appNames(hub, hub.namespace));
  }
  if (argument !== "shard" && argument !== "cluster") return [];
  const fleet = await new Coordinator(given).get<ApiFleet>(
    `${API_ROOT}/fleet`,
    AbortSignal.timeout(TIMEOUT_MS),
  );
  return argument === "shard" ? fleet.shards.map(({ id }) => id) : fleet.clusters.map(({ name }) => name);
}
