import { listScriptFolder, readScriptFile } from "@flotilla/hub";
import { type Clock, type ServiceContext, SingleFlight, withDeadline } from "@flotilla/runtime";

const LIST_TIMEOUT_MS = 60_000;
const READ_TIMEOUT_MS = 5000;

/** Rejects where there is no script: a shard that went on without its checks would start waves too early. */
export async function findHealthScripts(
  folder: string,
  { clock, log }: Pick<ServiceContext, "clock" | "log">,
): Promise<Record<string, string>> {
  const deadline = { clock, timeoutMs: LIST_TIMEOUT_MS, what: `the scripts folder ${folder}` };
  const files = await withDeadline(deadline, () => listScriptFolder(folder));
  const count = Object.keys(files).length;
  if (count === 0) throw new Error(`the scripts folder ${folder} holds no <group>/<Kind>/health.lua`);
  log.info({ folder, count }, "found health scripts");
  return files;
}

/** Reads each script of the mounted folder when it is first needed, and keeps it. A failed read is tried again. */
export class MountedScripts {
  /** By file. */
  readonly sources = new Map<string, string>();
  /** Shared, so that a volume that hangs takes one of Node's few I/O threads for each file, not for each object. */
  readonly #reading = new SingleFlight<string, string>();

  constructor(private readonly clock: Clock) {}

  async read(file: string, signal: AbortSignal): Promise<string> {
    const deadline = { clock: this.clock, timeoutMs: READ_TIMEOUT_MS, what: file, signal };
    const keep = async (): Promise<string> => {
      const source = await readScriptFile(file);
      this.sources.set(file, source);
      return source;
    };
    // The flight gets no signal, so it outlasts a caller who gives up, and the next one joins it.
    return this.sources.get(file) ?? withDeadline(deadline, () => this.#reading.run(file, keep));
  }
}
