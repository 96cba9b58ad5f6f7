import { UsageError } from "@flotilla/runtime";

function progress(text: string): void {
  const seconds = Math.floor(process.uptime());
  console.error(`[${Math.floor(seconds / 60)}:${`${seconds % 60}`.padStart(2, "0")}] ${text}`);
}

/** Runs a long suite as this process. It exits with 2 after a usage error and 1 after a failure. */
export async function runScript(main: (report: typeof progress) => Promise<void>): Promise<never> {
  // No program that it starts may find the developer's own clusters.
  process.env.KUBECONFIG = "/dev/null";
  try {
    await main(progress);
    process.exit();
  } catch (error) {
    console.error(error instanceof UsageError ? error.message : error);
    process.exit(error instanceof UsageError ? 2 : 1);
  }
}
