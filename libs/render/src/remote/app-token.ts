import { createSign } from "node:crypto";
import type { RepoCredentials } from "@flotilla/proto";

/** The short-lived JWT with which a GitHub App asks for an installation token. */
export function signAppToken(
  {
    githubAppID = "",
    githubAppPrivateKey = "",
  }: Pick<RepoCredentials, "githubAppID" | "githubAppPrivateKey">,
  wallMs: number,
): string {
  const encode = (part: object): string => Buffer.from(JSON.stringify(part)).toString("base64url");
  // Backdated, as GitHub advises, for clocks that differ.
  const issued = Math.floor(wallMs / 1_000) - 60;
  const unsigned = `${encode({ alg: "RS256", typ: "JWT" })}.${encode({ iat: issued, exp: issued + 540, iss: githubAppID.trim() })}`;
  return `${unsigned}.${createSign("RSA-SHA256").update(unsigned).sign(githubAppPrivateKey, "base64url")}`;
}
