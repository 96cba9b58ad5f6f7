import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { docBlocks } from "../../support/doc-examples.ts";
import { Daemon, freePort, GIT_ENV, productRoot, run, scratchFolder, waitFor } from "../../support/index.ts";

/** Each `sh` block of the page, with the `text` block after it, which is the output that the page shows. */
const [start, ...steps] = docBlocks("tutorial.md").flatMap(({ language, text, line }, index, blocks) => {
  const next = blocks[index + 1];
  return language === "sh"
    ? { line, script: text, shown: next?.language === "text" ? next.text : "..." }
    : [];
});

/** The page tells the reader to repeat a listing until it matches. Every other block runs once. */
const LISTING = /^(flotilla (\w+ list|why|rollout status \w+$)|kubectl .* get ).*$/;

/** What differs from run to run. */
const VARYING = [
  [/\bshop-[a-z0-9]{8,10}(-[a-z0-9]{5})?\b/g, "shop-HASH"],
  [/\b[0-9a-f]{7,40}\b/g, "ID"],
  [/127\.0\.0\.1:\d+/g, "ADDRESS"],
  [/\bshard-\d\b/g, "SHARD"],
  [/\b\d+s\b/g, "TIME"],
  [/ +/g, " "],
];

function normalize(text) {
  return VARYING.reduce((result, [pattern, name]) => result.replace(pattern, name), text.trim());
}

/** On a line of its own, `...` stands for any number of lines. Within a line, it stands for any text. */
function matches(shown, printed) {
  const literal = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const lines = normalize(shown)
    .split("\n")
    .map((line) =>
      line === "..."
        ? "(?:.*\n)*"
        : `${line
            .split(/ ?\.\.\./)
            .map(literal)
            .join(".*")}\n`,
    );
  return new RegExp(`^${lines.join("")}$`).test(`${normalize(printed)}\n`);
}

/** The reader's second shell. Its variables and working folder carry over from one block to the next. */
async function openShell(exports) {
  const folder = scratchFolder("tutorial");
  const state = join(folder, "state");
  await writeFile(state, exports);
  const env = {
    ...GIT_ENV,
    GIT_AUTHOR_NAME: "Reader",
    GIT_COMMITTER_NAME: "Reader",
    EMAIL: "reader@example.com",
    HOME: folder,
    TMPDIR: folder,
    NO_COLOR: "1",
  };
  const prelude = `exec 2>&1; . "$0"; cd "$PWD"; trap 'export -p > "$0"' EXIT; set -ae`;
  return (script) =>
    run("sh", ["-c", `${prelude}\n${script}`, state], { cwd: folder, env, timeoutMs: 180_000 });
}

test("shown output matches only if every line that it shows was printed", () => {
  const printed = "NAME  SYNC       AGE\nweb   OutOfSync  12s\n";
  expect(matches("NAME SYNC AGE\nweb OutOfSync 3s", printed)).toBe(true);
  expect(matches("...\nweb  OutOfSync  ...\n...", printed)).toBe(true);
  expect(matches("...\nweb  Synced  ...", printed)).toBe(false);
  expect(matches("NAME  SYNC  AGE", printed)).toBe(false);
});

test("the tutorial's commands print what the page shows", async () => {
  expect(start.script).toBe("npm start\n");
  const sandbox = new Daemon({
    name: "npm start",
    command: "npm",
    // The script before `start` builds, which would replace the programs under the other tests.
    args: ["start", "--ignore-scripts", "--prefix", productRoot(), "--", "--port", `${await freePort()}`],
    env: { npm_config_update_notifier: "false" },
    logFile: join(scratchFolder("up"), "output.log"),
    isReady: async () => sandbox.logs().includes("Ctrl-C stops everything"),
  });
  onTestFinished(() => sandbox.stop());
  await sandbox.start();
  expect(matches(start.shown, sandbox.logs()), sandbox.logs()).toBe(true);

  const exports = sandbox.logs().match(/^ {2}export .*$/gm);
  expect(exports).toHaveLength(2);
  const shell = await openShell(exports.join("\n"));
  expect(steps.length).toBeGreaterThan(10);
  for (const { line, script, shown } of steps) {
    const attempt = async () => {
      const { code, stdout } = await shell(script);
      // The CLI starts the line of an error with its name.
      const expectedCode = /^flotilla: /m.test(shown) ? 1 : 0;
      if (code === expectedCode && matches(shown, stdout)) return true;
      throw new Error(
        `docs/tutorial.md:${line} exited with ${code} and printed:\n${stdout}\nThe page shows:\n${shown}`,
      );
    };
    if (LISTING.test(script.trim()))
      await waitFor("a listing", attempt, { timeoutMs: 90_000, intervalMs: 2_000 });
    else await attempt();
  }
});
