import { once } from "node:events";
import { connect, createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { LOOPBACK, listenOnLoopback } from "../process/ports.ts";
import { startTcpProxy } from "./tcp-proxy.ts";

test("a partition holds bytes back until it heals, and a refusal ends the connection", async () => {
  const heard = [];
  const echo = createServer((socket) =>
    socket
      .on("data", (data) => heard.push(`${data}`))
      .on("error", () => {})
      .pipe(socket),
  );
  const port = await listenOnLoopback(echo);
  const proxy = await startTcpProxy(`tcp://${LOOPBACK}:${port}`);
  const [client, direct] = [proxy.port, port].map((to) => connect(to, LOOPBACK).on("error", () => {}));
  onTestFinished(() => void [proxy.close(), echo.close(), direct.destroy()]);
  const say = (socket, text) => {
    socket.write(text);
    return once(socket, "data");
  };

  await say(client, "before");
  proxy.partition();
  const held = say(client, "held");
  await say(direct, "direct 1");
  await say(direct, "direct 2");
  proxy.heal();
  await held;
  expect(heard).toEqual(["before", "direct 1", "direct 2", "held"]);

  proxy.refuse();
  await once(client, "close");
});
