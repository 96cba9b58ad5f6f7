import { readFileSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { expect, it } from "vitest";
import { descendantsOf } from "../../bench/support/usage.ts";
import { closeAfterTest, startGitServer, waitFor, worldForTest } from "../../support/index.ts";
import { connectToRepoServers, echoChart, under } from "../../support/sources/index.ts";

/** The program's name, or undefined once the process has ended. */
function nameOf(pid) {
  try {
    return /\((.*)\) [^Z]/.exec(readFileSync(`/proc/${pid}/stat`, "latin1"))?.[1];
  } catch {
    return undefined;
  }
}

it.runIf(process.platform === "linux")(
  "tools, their children and git die with a killed repo-server",
  async () => {
    const world = await worldForTest({ clusters: 0 });
    await world.repo.commit({
      ...under("endless", {
        ...echoChart("endless"),
        "templates/echo.yaml": "{{ range until 99999 }}{{ range until 99999 }}{{ end }}{{ end }}",
      }),
      "sleeper/kustomization.yaml": "resources: []",
    });
    // A tool that waits uses no CPU time, and neither does the child that it waits for.
    const programs = join(world.folder, "programs");
    await mkdir(programs);
    await writeFile(join(programs, "kustomize"), "#!/bin/sh\nsleep 600 &\nwait\n", { mode: 0o700 });
    const env = { PATH: `${programs}${delimiter}${process.env.PATH}` };
    const server = await (await world.flotilla.start("repo-server", { env })).ready();
    const silent = closeAfterTest(await startGitServer());
    silent.fault = "hang";

    const { render } = connectToRepoServers(world);
    const sources = [{ path: "endless" }, { path: "sleeper" }, { repoURL: `${silent.url}/a.git`, path: "." }];
    for (const source of sources) render(source).catch(() => {});
    const started = await waitFor("the tools to run", async () => {
      const pids = descendantsOf(server.pid);
      expect(pids.map(nameOf)).toEqual(expect.arrayContaining(["helm", "sleep", "git-remote-http"]));
      return pids;
    });
    process.kill(server.pid, "SIGKILL");
    await waitFor("every one of them to end", async () => {
      expect(started.flatMap((pid) => nameOf(pid) ?? [])).toEqual([]);
      return true;
    });
  },
);
