import { readFileSync } from "node:fs";
import { FlotillaError } from "./errors.ts";

/** Reads a file that a flag names, so that a wrong path stops the service at start and says which flag. */
export function readFlagFile(flagName: string, path: string): string | undefined {
  if (!path) return undefined;
  try {
    const bytes = readFileSync(path);
    const utf16 = bytes[0] === 0xff && bytes[1] === 0xfe ? "utf-16le" : bytes[0] === 0xfe ? "utf-16be" : "";
    return new TextDecoder(utf16 || "utf-8").decode(bytes).replaceAll("\r\n", "\n");
  } catch (cause) {
    throw new FlotillaError("config", `${flagName}: cannot read ${path}`, { cause });
  }
}

export type TlsFiles = { readonly ca?: string; readonly cert?: string; readonly key?: string };

/** The contents of `--<prefix>-ca-file`, `-cert-file` and `-key-file`, or undefined if none is given. */
export function readTlsFiles(prefix: string, ca: string, cert: string, key: string): TlsFiles | undefined {
  if (Boolean(cert) !== Boolean(key)) {
    throw new FlotillaError(
      "config",
      `--${prefix}-cert-file and --${prefix}-key-file must be given together`,
    );
  }
  if (!ca && !cert) return undefined;
  return {
    ca: readFlagFile(`--${prefix}-ca-file`, ca),
    cert: readFlagFile(`--${prefix}-cert-file`, cert),
    key: readFlagFile(`--${prefix}-key-file`, key),
  };
}

export type ServerUrl = {
  readonly scheme: string;
  readonly host: string;
  readonly port: number;
  readonly username: string;
  readonly password: string;
  readonly path: string;
};

/** Parses `[scheme://][user:password@]host[:port][/path]`. Its errors never repeat the text. */
export function parseServerUrl(text: string, schemes: readonly string[], defaultPort: number): ServerUrl {
  const wanted = new Error(`expected ${schemes.map((scheme) => `${scheme}://HOST:PORT`).join(" or ")}`);
  try {
    const url = new URL(text.includes("://") ? text : `${schemes[0]}://${text}`);
    const scheme = url.protocol.slice(0, -1);
    if (!schemes.includes(scheme) || !url.hostname) throw wanted;
    return {
      scheme,
      host: url.hostname.replace(/^\[|\]$/g, ""),
      port: Number(url.port || defaultPort),
      username: decodeURIComponent(url.username),
      password: decodeURIComponent(url.password),
      path: url.pathname.replace(/^\//, ""),
    };
  } catch {
    throw wanted;
  }
}

export function hostAndPort({ host, port }: ServerUrl): string {
  return `${host.includes(":") ? `[${host}]` : host}:${port}`;
}
