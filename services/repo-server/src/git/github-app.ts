import { isRecord, type RepoCredentials } from "@flotilla/proto";
import { type Access, digestOf, FreshValue, fetchBytes, signAppToken } from "@flotilla/render";
import { type Clock, describeError, RepoError, withDeadline } from "@flotilla/runtime";
import { LRUCache } from "lru-cache";

/** GitHub's installation tokens last an hour. */
const TOKEN_REUSE_MS = 45 * 60_000;
const TIMEOUT_MS = 15_000;
const MAX_REPLY_BYTES = 4 * 1024 * 1024;

/** Trades a GitHub App's private key for installation tokens, which live in memory only. */
export class GitHubAppTokens {
  readonly #tokens = new LRUCache<string, FreshValue<string>>({ max: 1_000 });

  constructor(
    private readonly clock: Clock,
    private readonly signal: AbortSignal,
  ) {}

  async token(repoUrl: string, credentials: RepoCredentials, trust: Access["trust"]): Promise<string> {
    const { clock, signal } = this;
    const { githubAppID, githubAppInstallationID, githubAppPrivateKey, githubAppEnterpriseBaseUrl } =
      credentials;
    const key = digestOf([
      githubAppID,
      githubAppInstallationID || repoUrl,
      githubAppPrivateKey,
      githubAppEnterpriseBaseUrl,
    ]);
    const token = this.#tokens.get(key) ?? new FreshValue<string>(clock);
    this.#tokens.set(key, token);
    const deadline = { clock, signal, timeoutMs: TIMEOUT_MS, what: "GitHub" };
    try {
      return await token.get(clock.nowMs() - TOKEN_REUSE_MS, () =>
        withDeadline(deadline, (scoped) => this.#request(repoUrl, credentials, trust, scoped)),
      );
    } catch (error) {
      throw new RepoError(
        "repository",
        `cannot get a token for GitHub App ${githubAppID}: ${describeError(error)}`,
      );
    }
  }

  async #request(
    repoUrl: string,
    credentials: RepoCredentials,
    trust: Access["trust"],
    signal: AbortSignal,
  ): Promise<string> {
    const api = (credentials.githubAppEnterpriseBaseUrl || "https://api.github.com").replace(/\/+$/, "");
    const authorization = `Bearer ${signAppToken(credentials, this.clock.wallMs())}`;
    const ask = async (method: "GET" | "POST", path: string, field: string): Promise<string> => {
      const headers = { accept: "application/vnd.github+json" };
      const request = { url: api + path, method, headers, authorization, credentials, trust, signal };
      const reply: unknown = JSON.parse(
        (await fetchBytes({ ...request, maxBytes: MAX_REPLY_BYTES })).toString(),
      );
      if (isRecord(reply) && reply[field]) return String(reply[field]);
      throw new Error(`the answer has no ${field}`);
    };
    const repository = new URL(repoUrl).pathname.replace(/(?:\.git)?\/*$/, "");
    const installation =
      credentials.githubAppInstallationID || (await ask("GET", `/repos${repository}/installation`, "id"));
    return ask(
      "POST",
      `/app/installations/${encodeURIComponent(installation.trim())}/access_tokens`,
      "token",
    );
  }
}
