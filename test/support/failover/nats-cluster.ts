import { FLEET_BUCKET } from "@flotilla/ownership";
import { freePort, type NatsServer, startNats, waitFor } from "@flotilla/sandbox";
import { connect, type StreamInfo } from "nats";
import type { World } from "../world.ts";
import { PATIENCE } from "./rig.ts";

/** Three nodes, which end with the world. `url` is what `--nats` takes. */
export async function startNatsCluster(world: World): Promise<{ nodes: NatsServer[]; url: string }> {
  const ports = [await freePort(), await freePort(), await freePort()];
  const routes = ports.map((port) => `"nats://127.0.0.1:${port}"`).join(", ");
  const start = async (port: number, index: number): Promise<NatsServer> => {
    const cluster = `cluster { name: flotilla, listen: "127.0.0.1:${port}", routes: [${routes}] }`;
    return world.teardown.own(await startNats({ config: `server_name: node-${index}\n${cluster}` }));
  };
  const nodes = await Promise.all(ports.map(start));
  return { nodes, url: nodes.map(({ url }) => url).join() };
}

/** Waits until the fleet's store has a leader and every copy has caught up. */
export async function storeToBeWhole(url: string): Promise<StreamInfo> {
  const client = await connect({ servers: url.split(",") });
  const read = async (): Promise<StreamInfo | false> => {
    const info = await (await client.jetstreamManager()).streams.info(`KV_${FLEET_BUCKET}`);
    return Boolean(info.cluster?.leader && info.cluster.replicas?.every(({ current }) => current)) && info;
  };
  return waitFor("the store's copies", read, PATIENCE).finally(() => client.close());
}
