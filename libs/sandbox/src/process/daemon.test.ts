import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Daemon } from "./daemon.ts";
import { freePort, isListening } from "./ports.ts";
import { scratchFolder } from "./scratch.ts";
import { waitFor } from "./wait-for.ts";

const node = (script, isReady) =>
  new Daemon({
    name: "script",
    command: process.execPath,
    args: ["--import=tsx", "--input-type=module", "--eval", script],
    logFile: join(scratchFolder("daemon"), "log"),
    isReady,
  });

test("a program that ends while starting is reported with its last words", async () => {
  const daemon = node('console.error("no such table"); process.exit(3)', async () => false);
  await expect(daemon.start()).rejects.toThrow(/script ended while starting \(3\).*no such table/s);
});

test("after kill -9 of their parent, daemons and scratch folders are gone", async () => {
  const port = await freePort();
  const parent = node(
    `import { Daemon } from ${JSON.stringify(new URL("daemon.ts", import.meta.url))};
     import { scratchFolder } from ${JSON.stringify(new URL("scratch.ts", import.meta.url))};
     const folder = scratchFolder("with space");
     console.log(folder);
     const start = (...args) => new Daemon({ name: "child", command: process.execPath, args, logFile: folder + "/log" }).start();
     await (await start("--version")).exited;
     await start("-e", "net.createServer().listen(${port}, '127.0.0.1')");`,
    () => isListening(port),
  );
  await parent.start();
  const folder = parent.logs().trim();
  expect(existsSync(folder)).toBe(true);
  await parent.kill();
  await waitFor(
    "the child and its folder to go",
    async () => !(await isListening(port)) && !existsSync(folder),
  );
});
