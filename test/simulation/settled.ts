import type { Policy } from "@flotilla/ownership";
import type { FleetCommand } from "@flotilla/proto";
import { expect, onTestFinished } from "vitest";
import { SimulatedFleet } from "./fleet.ts";

/** A fleet at rest, with its first placement behind it. */
export async function settledFleet({
  shards = 2,
  clusters = 6,
  coordinators = 1,
  policy = {} as Partial<Policy>,
} = {}) {
  const fleet = new SimulatedFleet({ seed: 1, policy });
  onTestFinished(() => expect(fleet.violations).toEqual([]));
  for (let index = 1; index <= clusters; index++) fleet.setCluster(`c${index}`, {});
  for (let index = 1; index <= shards; index++) fleet.startShard(`s${index}`);
  await fleet.timeline.advance(100);
  for (let index = 1; index <= coordinators; index++) fleet.startCoordinator();
  await fleet.timeline.advance(10_000);
  fleet.moves.length = 0;
  const run = (seconds: number) => fleet.timeline.advance(seconds * 1_000);
  const command = async (body: FleetCommand) => {
    const [outcome] = await Promise.all([
      fleet.leader?.coordinator.command(body).catch((error: unknown) => error),
      run(1),
    ]);
    return outcome;
  };
  return {
    fleet,
    run,
    command,
    first: fleet.shards[0],
    before: fleet.owners(),
    held: (id: string) => Object.keys(fleet.owners()).filter((server) => fleet.owners()[server] === id),
    reasons: () => [...new Set(fleet.moves.map(({ reason }) => reason))],
    stateOf: (id: string) => fleet.view()?.shards.find((shard) => shard.id === id)?.state,
  };
}
