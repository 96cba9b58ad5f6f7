import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { findProgram, GIT_ENV, output, run, scratchFolder, type Teardown } from "@flotilla/sandbox";

export interface Keyring {
  /** For Git, so that it signs with these keys. */
  readonly env: Record<string, string>;
  createKey(name: string): Promise<{ readonly id: string; readonly publicKey: string }>;
}

/** An empty keyring of its own. The teardown stops its agent. */
export async function createKeyring(teardown: Teardown): Promise<Keyring> {
  const env = { ...GIT_ENV, GNUPGHOME: scratchFolder("gpg") };
  // A downloaded gpg looks for its agent in the folder where it was unpacked, from which it has since moved.
  writeFileSync(join(env.GNUPGHOME, "gpg.conf"), `agent-program ${await findProgram("gpg-agent")}\n`);
  teardown.defer(() => run("gpg-connect-agent", ["--no-autostart", "killagent", "/bye"], { env }));
  const gpg = (...args: string[]): Promise<string> => output("gpg", ["--batch", ...args], { env });
  return {
    env,
    async createKey(name) {
      await gpg("--passphrase", "", "--quick-generate-key", name, "ed25519");
      const id = /^pub:(?:[^:]*:){3}(\w+)/m.exec(await gpg("--with-colons", "--list-keys", name))?.[1];
      if (!id) throw new Error(`gpg does not list the key ${name}, which it has just made`);
      return { id, publicKey: await gpg("--armor", "--export", id) };
    },
  };
}
