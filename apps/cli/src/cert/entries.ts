import { createHash, X509Certificate } from "node:crypto";
import { usageError } from "../program/errors.ts";

/** One host key, or one certificate. */
export interface Entry {
  readonly type: "ssh" | "https";
  readonly hosts: readonly string[];
  /** A key's algorithm, or a certificate's subject. */
  readonly kind: string;
  readonly fingerprint: string;
  readonly expires?: string;
}

const PEM = /-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----/g;

/** Undefined for a comment, and for any other line that is no host key. */
export function hostKeyOf(line: string): Entry | undefined {
  const [, marker = "", hosts, algorithm, key] =
    /^\s*(@[\w-]+\s+)?([^\s#]\S*)\s+(\S+)\s+([\w+/]+=*)(?:\s|$)/.exec(line) ?? [];
  if (!hosts || !algorithm || !key) return undefined;
  const bytes = Buffer.from(key, "base64");
  // A key repeats its algorithm, after the length of that name.
  if (bytes.toString("latin1", 4, 4 + algorithm.length) !== algorithm) return undefined;
  const fingerprint = `SHA256:${createHash("sha256").update(bytes).digest("base64").replace(/=+$/, "")}`;
  return { type: "ssh", hosts: hosts.split(","), kind: marker.replace(/\s+$/, " ") + algorithm, fingerprint };
}

export function linesOf(text: string): string[] {
  return text.split(/\r?\n/).filter((line) => line.trim() !== "");
}

/** `known` with the keys of `added`. Another key for a known host may be an impostor's, so it needs `upsert`. */
export function withHostKeys(known: string, added: string, upsert: boolean): string {
  const lines = linesOf(added).filter((line) => !line.trim().startsWith("#"));
  const keys = lines.map((line, index) => {
    const key = hostKeyOf(line);
    if (!key) throw usageError(`entry ${index + 1} is not a host key, as ssh-keyscan prints them`);
    return key;
  });
  if (keys.length === 0) throw usageError("the input holds no host key");
  const kept = linesOf(known).flatMap((line) => {
    const old = hostKeyOf(line);
    const rivals = keys.filter(
      ({ kind, hosts }) => kind === old?.kind && hosts.some((host) => old.hosts.includes(host)),
    );
    const isChanged = old?.hosts.some((host) => {
      const offered = rivals.filter(({ hosts }) => hosts.includes(host));
      return offered.length > 0 && offered.every(({ fingerprint }) => fingerprint !== old.fingerprint);
    });
    if (old && isChanged && !upsert)
      throw new Error(
        `${old.hosts.join()} has another ${old.kind} key, ${old.fingerprint}; to replace it, pass --upsert`,
      );
    return withoutHosts(
      line,
      rivals.flatMap(({ hosts }) => hosts),
    );
  });
  return textOf([...kept, ...new Set(lines.map((line) => line.trim()))]);
}

/** A line may name several hosts, and the others keep their key. A revocation always stays. */
export function withoutHosts(line: string, hosts: readonly string[]): string[] {
  const own = hostKeyOf(line)?.hosts;
  if (!own || line.trimStart().startsWith("@revoked")) return [line];
  const left = own.filter((host) => !hosts.includes(host)).join();
  return left ? [line.replace(own.join(), () => left)] : [];
}

export function textOf(lines: readonly string[]): string {
  return lines.map((line) => `${line}\n`).join("");
}

/** Only the certificates of a PEM file, so that a private key beside them is not stored in a ConfigMap. */
export function certificatesIn(text: string): string[] {
  return text.replaceAll("\r\n", "\n").match(PEM) ?? [];
}

/** Undefined where it cannot be read. */
export function certificateOf(host: string, pem: string): Entry | undefined {
  try {
    const { subject = "", fingerprint256, validTo } = new X509Certificate(pem);
    const expires = new Date(validTo).toISOString().slice(0, 10);
    return {
      type: "https",
      hosts: [host],
      kind: subject.replaceAll("\n", ","),
      fingerprint: fingerprint256,
      expires,
    };
  } catch {
    return undefined;
  }
}
