import { abortable, runService } from "@flotilla/runtime";
import { Teardown } from "./process/teardown.ts";
import { upFlags } from "./up/flags.ts";
import { up } from "./up/run.ts";

const summary =
  "Runs a whole fleet on this machine until Ctrl-C: on a sandbox with sample apps, or on your own hub.";

await runService({ name: "up", summary, flags: upFlags }, async (flags, { signal }) => {
  const teardown = new Teardown();
  try {
    await abortable(up(flags, teardown, signal), signal);
  } finally {
    await teardown.close();
  }
});
