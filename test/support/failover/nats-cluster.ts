import { freePort, type NatsServer, startNats } from "@flotilla/sandbox";
import type { World } from "../world.ts";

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
