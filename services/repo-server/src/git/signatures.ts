import { digestOf, runProgram } from "@flotilla/render";
import { type Clock, hasCode, RepoError } from "@flotilla/runtime";
import { LRUCache } from "lru-cache";
import type { WorkDirectory } from "../work-directory.ts";
import type { GitObject } from "./object-reader.ts";

const VERDICT_TTL_MS = 10 * 60_000;

/** Checks the OpenPGP signatures of commits and tags with `gpgv`, which needs no agent and keeps no state. */
export class Signatures {
  readonly #verdicts = new LRUCache<string, Promise<string>>({ max: 1_000, ttl: VERDICT_TTL_MS });

  constructor(
    private readonly options: {
      readonly clock: Clock;
      readonly signal: AbortSignal;
      readonly work: WorkDirectory;
    },
  ) {}

  /** Rejects unless `object` has a good signature by one of `keyIds`, or by a subkey of one. */
  async verify(object: GitObject, keyIds: readonly string[], armouredKeys: readonly string[]): Promise<void> {
    const refuse = (reason: string): never => {
      throw new RepoError(
        "signature",
        `the project requires a signature, and the ${object.type} ${object.id} ${reason}`,
      );
    };
    const signed = splitSignature(object) ?? refuse("is not signed");
    const key = digestOf([object.id, armouredKeys]);
    const verdict = this.#verdicts.get(key) ?? this.#runGpgv(signed, armouredKeys);
    this.#verdicts.set(key, verdict);
    const status = await verdict.catch((error: unknown) => {
      this.#verdicts.delete(key);
      if (!hasCode(error, "signature")) throw error;
      const unknownKey = /using \w+ key \w*?(\w{16})\b.*No public key/.exec(String(error))?.[1];
      return refuse(
        unknownKey ? `is signed by ${unknownKey}, which is not in argocd-gpg-keys-cm` : "has a bad signature",
      );
    });
    // An expired or revoked key gives VALIDSIG too, but no GOODSIG.
    const [, signer, primary] = /^\[GNUPG:\] VALIDSIG (\w+) .* (\w+)$/m.exec(status) ?? [];
    if (!/^\[GNUPG:\] GOODSIG /m.test(status)) refuse("is signed by a key that has expired or was revoked");
    const isAllowed = (id: string): boolean =>
      id.length >= 16 && [signer, primary].some((one) => one?.endsWith(id.toUpperCase()));
    if (!keyIds.some(isAllowed))
      refuse(`is signed by ${signer?.slice(-16)}, which the project does not allow`);
  }

  #runGpgv({ payload, signature }: Signed, armouredKeys: readonly string[]): Promise<string> {
    const { clock, signal, work } = this.options;
    return work.withFiles(async (write) => {
      const keyring = write("keys.gpg", Buffer.concat(armouredKeys.map(dearmour)));
      const files = [write("signature", signature), write("payload", Buffer.from(payload, "latin1"))];
      const args = ["--status-fd", "1", "--keyring", keyring, ...files];
      const limits = { timeoutMs: 15_000, maxOutputBytes: 1024 * 1024 };
      const program = {
        title: "gpgv",
        command: "gpgv",
        args,
        cwd: work.path,
        env: { HOME: work.path },
        ...limits,
      };
      return (await runProgram({ ...program, failure: "signature" }, clock, signal)).toString();
    });
  }
}

type Signed = { readonly payload: string; readonly signature: string };

/** A commit has its signature in a header, and a tag at the end of its message. */
function splitSignature({ type, content }: GitObject): Signed | undefined {
  const text = content?.toString("latin1") ?? "";
  if (type === "tag") {
    const start = text.lastIndexOf("\n-----BEGIN PGP SIGNATURE-----") + 1;
    return start === 0 ? undefined : { payload: text.slice(0, start), signature: text.slice(start) };
  }
  const header = /(?<=\n)gpgsig (-----BEGIN PGP[^\n]*\n(?: [^\n]*\n)*)/.exec(
    text.slice(0, text.indexOf("\n\n") + 1),
  );
  if (!header?.[1]) return undefined;
  const payload = text.slice(0, header.index) + text.slice(header.index + header[0].length);
  return { payload, signature: header[1].replaceAll("\n ", "\n") };
}

/** The lines of pure base64 are the key. The others are its frame, headers and checksum. */
function dearmour(armoured: string): Buffer {
  const lines = armoured.split("\n").map((line) => line.trim());
  return Buffer.from(lines.filter((line) => /^[A-Za-z\d+/]+={0,2}$/.test(line)).join(""), "base64");
}
