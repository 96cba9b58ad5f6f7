import { existsSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, relative } from "node:path";
import type { ApplicationSource, KubeObject } from "@flotilla/proto";
import { type Clock, childScope, RepoError } from "@flotilla/runtime";
import { MANIFEST_NAME } from "./directory/plan.ts";
import { localGitEnvironment } from "./git/environment.ts";
import type { RenderLimits } from "./limits.ts";
import type { RenderContext } from "./plan.ts";
import { Artifacts } from "./remote/artifacts.ts";
import { DiskStore, Leases } from "./remote/disk-store.ts";
import { planRender } from "./source/plan-render.ts";
import { Toolbox } from "./tools/toolbox.ts";
import { localDirectory } from "./tree/local.ts";
import { climbsOut } from "./tree/resolve.ts";

export type LocalRender = Pick<RenderContext, "capabilities" | "settings"> & {
  /** A folder, or one file of manifests. */
  readonly path: string;
  /** What stands for the repository. Default: the enclosing Git work tree, else the current folder, else `path`. */
  readonly root?: string;
  readonly app?: Partial<RenderContext["app"]>;
  readonly source?: Partial<ApplicationSource>;
  readonly revision?: string;
  readonly onSkipped?: (warning: string) => void;
  readonly limits: RenderLimits;
  readonly clock: Clock;
  readonly signal: AbortSignal;
};

/** Renders files on disk as the repo-server renders a commit. It has no credentials for what a source downloads. */
export async function renderLocal(request: LocalRender): Promise<KubeObject[]> {
  const { clock, limits, capabilities, settings, revision = "" } = request;
  const { root, folder, file } = locate(request.path, request.root);
  const only = file && {
    directory: { ...request.source?.directory, include: file.replace(/[*?[\]{}\\]/g, "\\$&") },
  };
  const source = {
    repoURL: "",
    ...request.source,
    ...only,
    chart: undefined,
    path: relative(root, folder) || ".",
  };
  const app = {
    instance: request.app?.instance || releaseNameFor(folder),
    project: request.app?.project || "default",
    namespace: request.app?.namespace || "default",
  };
  const directory = realpathSync(mkdtempSync(join(tmpdir(), "flotilla-render-")));
  const { signal, abort } = childScope(request.signal);
  try {
    const artifacts = new Artifacts({
      clock,
      limits,
      signal,
      store: new DiskStore(directory, Number.POSITIVE_INFINITY),
    });
    const access = { notBeforeMs: 0, arrivedMs: 0, leases: new Leases() };
    const network: RenderContext["network"] = {
      chart: (repoURL, chart, version) => artifacts.dependency({ repoURL, chart }, version, access),
      download: (url) => artifacts.download(url, access),
      withGitEnvironment: (work) => work(localGitEnvironment()),
    };
    const toolbox = new Toolbox({ clock, limits, directory, signal });
    const context = { revision, source, app, capabilities, settings, limits, toolbox, network };
    const plan = await planRender({ ...context, root: localDirectory(root) });
    return JSON.parse((await plan.run(undefined, request.onSkipped)).toString());
  } finally {
    abort();
    rmSync(directory, { recursive: true, force: true });
  }
}

function locate(
  path: string,
  chosenRoot: string | undefined,
): { root: string; folder: string; file?: string } {
  for (const one of [path, chosenRoot ?? "."])
    if (!existsSync(one)) throw new RepoError("not-found", `${one} does not exist`);
  const isFolder = existsSync(`${path}/.`);
  if (!isFolder && !MANIFEST_NAME.test(path))
    throw new RepoError(
      "invalid",
      `${path} is not a folder, and does not end in .yaml, .yml, .json or .jsonnet, in lower case`,
    );
  const folder = realpathSync(isFolder ? path : dirname(path));
  const holds = (root: string): boolean => !climbsOut(relative(root, folder));
  const current = dirname(process.cwd()) !== process.cwd() && holds(process.cwd()) ? process.cwd() : folder;
  const root = chosenRoot ? realpathSync(chosenRoot) : (workTreeOf(folder) ?? current);
  if (!holds(root)) throw new RepoError("invalid", `${path} is not inside ${chosenRoot}`);
  return { root, folder, file: isFolder ? undefined : basename(path) };
}

function workTreeOf(folder: string): string | undefined {
  if (existsSync(join(folder, ".git"))) return folder;
  return dirname(folder) === folder ? undefined : workTreeOf(dirname(folder));
}

/** The folder's name, as far as Helm accepts it. */
function releaseNameFor(folder: string): string {
  return (
    basename(folder)
      .toLowerCase()
      .replace(/[^a-z\d]+/g, "-")
      .slice(0, 53)
      .replace(/^-|-$/g, "") || "app"
  );
}
