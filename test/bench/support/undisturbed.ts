import assert from "node:assert/strict";
import type { ApiFleet } from "@flotilla/proto";
import { type Fleet, fleetView } from "../../support/processes.ts";

const PLANNED_MOVES = ["assigned", "rebalance", "split"];

/** The fleet's view, provided that load alone has cost no shard a cluster or its lease. */
export async function undisturbedView({ coordinator, shards }: Fleet): Promise<ApiFleet> {
  const view = await fleetView(coordinator);
  assert.deepEqual(
    view.moves.filter(({ reason }) => !PLANNED_MOVES.includes(reason)),
    [],
  );
  assert.deepEqual(
    view.shards.map(({ state }) => state),
    shards.map(() => "active"),
  );
  return view;
}
