import { type KubeObject, type RepoCredentials, SECRET_TYPE_LABEL } from "@flotilla/proto";
import { cloudIdentityOf, cloudIdentityProblem, transportOf, withCredentialsFromUrl } from "@flotilla/render";
import { usageError } from "../program/errors.ts";
import { shownUrl } from "./registered.ts";

/** Moves a login out of the URL, and refuses what could never connect. No message repeats a credential. */
export function checkedRepository(given: RepoCredentials): RepoCredentials {
  const repository = withoutLoginInUrl(given);
  const { url, type, username, password, bearerToken, sshPrivateKey, githubAppID, githubAppPrivateKey } =
    repository;
  const transport = transportFor(repository);
  const identities = [
    repository.gcpServiceAccountKey,
    repository.useAzureWorkloadIdentity,
    repository.azureServicePrincipalClientId,
  ].filter(Boolean);
  // The repo-servers' own settings decide where their identity may go.
  const identityProblem =
    cloudIdentityOf(repository) !== "azure-workload" && cloudIdentityProblem(repository);
  const rules: readonly (readonly [isBroken: unknown, message: string])[] = [
    [type === "helm" && !repository.name, "a Helm repository needs a --name"],
    [type !== "git" && repository.enableLfs, "--enable-lfs is for a Git repository"],
    [type !== "helm" && repository.enableOCI, "--enable-oci is for --type helm"],
    [
      transport !== "registry" && repository.insecureOCIForceHttp,
      "--insecure-oci-force-http is for an OCI registry",
    ],
    [
      transport !== "ssh" && sshPrivateKey,
      `--ssh-private-key-path is for an SSH URL, which ${shownUrl(url)} is not`,
    ],
    [
      (transport === "ssh" || transport === "git") && (password || bearerToken || githubAppID),
      "a password, token or GitHub App needs an HTTPS URL; for SSH, pass --ssh-private-key-path",
    ],
    [
      [password, bearerToken, githubAppID].filter(Boolean).length > 1,
      "give only one of a password, a bearer token and a GitHub App",
    ],
    [
      identities.length > 0 && (identities.length > 1 || password || bearerToken || githubAppID),
      "give no other login together with a Google or Azure identity",
    ],
    [
      identities.length > 0 && (transport === "ssh" || transport === "git"),
      "a Google or Azure identity needs an HTTPS URL",
    ],
    [identityProblem, `${identityProblem}`],
    [
      username && !password && transport !== "ssh" && !bearerToken && url === given.url,
      "--username needs a password: pass --password-stdin, or set FLOTILLA_PASSWORD",
    ],
    [
      /[\r\n\0]/.test(`${username}${password}${bearerToken}`),
      "the user name, password or token holds a line break",
    ],
    [
      !repository.tlsClientCertData !== !repository.tlsClientCertKey,
      "a client certificate and its key go together",
    ],
    [!githubAppID !== !githubAppPrivateKey, "--github-app-id and --github-app-private-key-path go together"],
    [
      sshPrivateKey && !/-----BEGIN [A-Z ]*PRIVATE KEY-----/.test(sshPrivateKey),
      "--ssh-private-key-path does not name a private key; is it the .pub file?",
    ],
    [
      sshPrivateKey && hasPassphrase(sshPrivateKey),
      "the SSH key has a passphrase, which no repo-server could enter",
    ],
    [repository.proxy && !URL.canParse(repository.proxy), "--proxy is not a URL"],
  ];
  const broken = rules.find(([isBroken]) => isBroken);
  if (broken) throw usageError(broken[1]);
  // A field that is present and empty would hide a template's.
  return { ...Object.fromEntries(Object.entries(repository).filter(([, value]) => value)), url };
}

/** A user name beside a login given by flag stays, since apps spell the URL with it. */
function withoutLoginInUrl(given: RepoCredentials): RepoCredentials {
  if ((given.password || cloudIdentityOf(given)) && /^https?:\/\/[^/:@]*@[^@]*$/i.test(given.url))
    return given;
  const { url, credentials } = withCredentialsFromUrl(given.url, given);
  return { ...credentials, url };
}

function transportFor({ url, type, enableOCI }: RepoCredentials): "http" | "ssh" | "git" | "registry" {
  const refuse = (what: string): never => {
    throw usageError(`${JSON.stringify(shownUrl(url))} is not ${what}`);
  };
  const isRegistry = /^(oci:\/\/)?[\w.[\]:-]+(\/\w[\w.-]*)*\/?$/.test(url);
  if (type === "oci")
    return isRegistry && url.startsWith("oci://") ? "registry" : refuse("of the form oci://host/name");
  if (type === "helm") {
    if (isRegistry) return "registry";
    if (enableOCI) refuse("of the form host/path, as an OCI registry must be");
    return /^https?:\/\//i.test(url) && URL.canParse(url) ? "http" : refuse("a chart repository's URL");
  }
  const transport = transportOfGitUrl(url);
  return transport && transport !== "file" ? transport : refuse(`${GIT_URL}, or pass --type`);
}

export const GIT_URL = "a Git URL; use https://host/path, ssh://host/path or user@host:path";

/** Undefined for what is not a Git URL. The repo-server's own refusal would repeat a password in it. */
export function transportOfGitUrl(url: string): ReturnType<typeof transportOf> | undefined {
  try {
    return transportOf(withCredentialsFromUrl(url, undefined).url, true);
  } catch {
    return undefined;
  }
}

function hasPassphrase(key: string): boolean {
  const body = /-----BEGIN OPENSSH PRIVATE KEY-----([^-]*)/.exec(key)?.[1];
  if (body === undefined) return /^(-----BEGIN |Proc-Type: 4,)ENCRYPTED/m.test(key);
  // The name of the cipher follows a fixed header.
  return !Buffer.from(body, "base64").subarray(0, 32).includes("none");
}

/** The Secret that `argocd repo add` would store, under the same name, so that either tool can update it. */
export function repositorySecret(
  repository: RepoCredentials,
  namespace: string,
): KubeObject & { stringData: Record<string, string> } {
  const name = `repo-${fnv1a(repository.url + (repository.project ?? ""))}`;
  return {
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name, namespace, labels: { [SECRET_TYPE_LABEL]: "repository" } },
    stringData: Object.fromEntries(Object.entries(repository).map(([key, value]) => [key, String(value)])),
  };
}

function fnv1a(text: string): number {
  return Buffer.from(text).reduce((hash, byte) => Math.imul(hash ^ byte, 0x01000193) >>> 0, 0x811c9dc5);
}
