import { isIPv4 } from "node:net";

/** Whether only this machine can reach an address. A wildcard such as `0.0.0.0` is not loopback. */
export function isLoopback(address: string): boolean {
  const ipv4 = address.replace(/^::ffff:/i, "");
  return address === "::1" || (isIPv4(ipv4) && ipv4.startsWith("127."));
}

/**
 * Why a request without a token is refused, if so. Any web page can make a browser call loopback: through
 * a name of its own that resolves here, which Host shows, or directly, which Origin shows.
 */
export function crossSiteProblem({ host, origin }: { host?: string; origin?: string }): string | undefined {
  const [, bracketed, plain] = /^(?:\[([\da-f:.]+)\]|([\w.-]+))(?::\d+)?$/i.exec(host ?? "") ?? [];
  const name = (bracketed ?? plain ?? "").toLowerCase();
  if (name !== "localhost" && !isLoopback(name)) {
    return "the Host header must be localhost or a loopback address; behind a proxy, use --api-auth token";
  }
  const sameOrigin = origin === undefined || origin.toLowerCase() === `http://${host?.toLowerCase()}`;
  return sameOrigin ? undefined : "requests from other origins are refused";
}
