import type { RepoCredentials, RepoTrust } from "@flotilla/proto";
import { gitProxyVariables, RepoError } from "@flotilla/runtime";
import { authorizationOf, hostOf } from "../remote/access.ts";
import { inheritedEnvironment } from "../tools/process.ts";

export type Environment = Record<string, string>;
type Config = [key: string, value: string][];

export type EnvironmentInput = {
  /** Credentials are offered to this URL's server only. */
  readonly url: string;
  readonly credentials: RepoCredentials | undefined;
  readonly trust: RepoTrust | undefined;
  readonly allowFileUrls: boolean;
  /** Writes a private file that lasts as long as the command, and returns its path. */
  readonly writeFile: (name: string, content: string) => string;
};

/** Reads the password from the environment, so that it is on no command line. */
const CREDENTIAL_HELPER = `!f() { test "$1" = get && printf 'username=%s\\npassword=%s\\n' "$FLOTILLA_GIT_USERNAME" "$FLOTILLA_GIT_PASSWORD"; }; f`;

/**
 * Git would otherwise map whole packs, and cache 96 MiB of deltas on each of many threads. The settings are in
 * the environment so that they also reach the Git that Kustomize starts.
 */
const MEMORY_CONFIG: Config = [
  ["core.packedGitWindowSize", "4m"],
  ["core.packedGitLimit", "32m"],
  ["core.deltaBaseCacheLimit", "16m"],
  ["core.bigFileThreshold", "8m"],
  ["pack.threads", "1"],
];

/** All that git needs to reach a repository, and nothing of this machine's own Git or SSH settings. */
export function gitEnvironment(input: EnvironmentInput): Environment {
  const origin = /^https?:\/\/[^/]+/i.exec(input.url)?.[0];
  const config: Config = [
    ...MEMORY_CONFIG,
    ["http.lowSpeedLimit", "1"],
    ["http.lowSpeedTime", "120"],
    ...(origin ? [...authenticationConfig(origin, input), ...tlsConfig(origin, input)] : []),
  ];
  const { username } = input.credentials ?? {};
  return {
    ...inheritedEnvironment(),
    ...gitProxyVariables(input.url, input.credentials),
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_CONFIG_GLOBAL: "/dev/null",
    GIT_TERMINAL_PROMPT: "0",
    GIT_ALLOW_PROTOCOL: `http:https:ssh:git${input.allowFileUrls ? ":file" : ""}`,
    GIT_SSH_VARIANT: "ssh",
    GIT_SSH_COMMAND: sshCommand(input, origin === undefined),
    ...configVariables(config),
    FLOTILLA_GIT_USERNAME: oneLine(username || "x-access-token"),
    FLOTILLA_GIT_PASSWORD: passwordForHelper(input.credentials) ?? "",
  };
}

/** For the Git that Kustomize starts on a person's own machine, which has no credentials from the hub. */
export function localGitEnvironment(): Environment {
  return {
    ...inheritedEnvironment(),
    ...configVariables(MEMORY_CONFIG),
    GIT_ALLOW_PROTOCOL: "http:https:ssh:git",
  };
}

function configVariables(config: Config): Environment {
  return Object.fromEntries([
    ["GIT_CONFIG_COUNT", String(config.length)],
    ...config.flatMap(([key, value], index) => [
      [`GIT_CONFIG_KEY_${index}`, key],
      [`GIT_CONFIG_VALUE_${index}`, value],
    ]),
  ]);
}

/** A Secret made with `echo` ends in a line feed that is no part of the value. */
function oneLine(value: string): string {
  const line = value.replace(/[\r\n]+$/, "");
  if (/[\r\n\0]/.test(line)) throw new RepoError("invalid", "the repository's credentials hold a line break");
  return line;
}

/** Undefined where the password holds bytes that a variable or Git's credential protocol cannot carry. */
function passwordForHelper(credentials: RepoCredentials | undefined): string | undefined {
  const password = credentials?.password?.replace(/\r?\n$/, "") ?? "";
  return credentials?.passwordEncoding || /[\r\n\0]/.test(password) ? undefined : password;
}

function authenticationConfig(origin: string, { credentials }: EnvironmentInput): Config {
  const authorization = authorizationOf(credentials);
  if (!authorization) return [];
  if (
    credentials?.bearerToken ||
    credentials?.forceHttpBasicAuth ||
    passwordForHelper(credentials) === undefined
  ) {
    return [
      [`http.${origin}.extraHeader`, `Authorization: ${oneLine(authorization)}`],
      // Git would take the header along to wherever it is sent.
      [`http.${origin}.followRedirects`, "false"],
    ];
  }
  return [[`credential.${origin}.helper`, CREDENTIAL_HELPER]];
}

function tlsConfig(origin: string, { url, credentials, trust, writeFile }: EnvironmentInput): Config {
  const files = {
    sslCAInfo: trust?.tlsCerts[hostOf(url)],
    sslCert: credentials?.tlsClientCertData,
    sslKey: credentials?.tlsClientCertKey,
  };
  const config: Config = credentials?.insecure ? [[`http.${origin}.sslVerify`, "false"]] : [];
  for (const [name, pem] of Object.entries(files))
    if (typeof pem === "string" && pem)
      config.push([`http.${origin}.${name}`, writeFile(name, asLines(pem))]);
  return config;
}

function sshCommand({ credentials, trust, writeFile }: EnvironmentInput, isSsh: boolean): string {
  const { sshPrivateKey, insecure, proxy } = credentials ?? {};
  if (isSsh && sshPrivateKey && proxy) throw new RepoError("unsupported", "a proxy for SSH is not supported");
  const file = (name: string, content: string | undefined): string =>
    isSsh && content ? `"${writeFile(name, asLines(content))}"` : "/dev/null";
  const options = {
    BatchMode: "yes",
    ConnectTimeout: "20",
    ServerAliveInterval: "30",
    LogLevel: "ERROR",
    IdentitiesOnly: "yes",
    IdentityAgent: "none",
    IdentityFile: isSsh && sshPrivateKey ? file("identity", sshPrivateKey) : "none",
    GlobalKnownHostsFile: "/dev/null",
    UserKnownHostsFile: file("known_hosts", insecure ? undefined : trust?.sshKnownHosts),
    StrictHostKeyChecking: insecure ? "no" : "yes",
  };
  const quote = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;
  return [
    "ssh -F /dev/null",
    ...Object.entries(options).map(([name, value]) => `-o ${quote(`${name}=${value}`)}`),
  ].join(" ");
}

/** OpenSSH rejects a key with CRLF, or without its last line feed. */
function asLines(text: string): string {
  return `${text.trim().replaceAll("\r\n", "\n")}\n`;
}
