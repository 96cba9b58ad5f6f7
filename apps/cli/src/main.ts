import { report } from "./program/errors.ts";
import { createProgram } from "./program/program.ts";
import { run } from "./program/run.ts";

// `flotilla app list | head` closes the pipe early. The command goes on, so that its exit code stays true.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});
process.on("uncaughtException", (error) => process.exit(report(error)));

const exitCode = await run(createProgram(), process.argv.slice(2));
// No idle connection or timer may keep a pipeline waiting, but what was written must get out first.
process.stdout.write("", () => process.stderr.write("", () => process.exit(exitCode)));
