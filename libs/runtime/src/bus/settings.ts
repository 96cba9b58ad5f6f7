import { checkServerIdentity, type PeerCertificate } from "node:tls";
import { type ConnectionOptions, credsAuthenticator } from "nats";
import { readFlagFile, readTlsFiles } from "../connection/files.ts";
import { hostAndPort, parseServerUrl, type ServerUrl } from "../connection/server-url.ts";
import { type FlagValues, flag, splitList } from "../flags/kinds.ts";

function parseServers(text: string): readonly ServerUrl[] {
  const urls = splitList(text);
  return (urls.length > 0 ? urls : [""]).map((url) => parseServerUrl(url, ["nats", "tls"], 4222));
}

export const busFlags = {
  nats: flag.custom(
    "NATS, with JetStream on. List the nodes of a cluster with commas. tls:// insists on TLS.",
    "nats://127.0.0.1:4222",
    parseServers,
    { placeholder: "URL", secret: true },
  ),
  natsUser: flag.string("The NATS user."),
  natsPassword: flag.string("The NATS user's password. Prefer the variable.", "", { secret: true }),
  natsToken: flag.string("The NATS token. Prefer the variable.", "", { secret: true }),
  natsCredsFile: flag.string("A NATS credentials file (JWT and seed).", "", { placeholder: "FILE" }),
  natsCaFile: flag.string("The authority that signed NATS's certificate.", "", { placeholder: "FILE" }),
  natsCertFile: flag.string("A client certificate for NATS.", "", { placeholder: "FILE" }),
  natsKeyFile: flag.string("The key of the client certificate for NATS.", "", { placeholder: "FILE" }),
  natsReplicas: flag.integer("Copies of the store when it is created. 0 is 3 on a NATS cluster, else 1.", 0, {
    max: 5,
  }),
};
export type BusSettings = FlagValues<typeof busFlags>;

/** Left to itself, the client checks the certificate of a server given by IP address against "localhost". */
function isOneOf(servers: readonly ServerUrl[]): typeof checkServerIdentity {
  return (_name: string, certificate: PeerCertificate) => {
    const mismatches = servers.map(({ host }) => checkServerIdentity(host, certificate));
    return mismatches.includes(undefined) ? undefined : mismatches[0];
  };
}

export function connectionOptions(settings: BusSettings, name: string): ConnectionOptions {
  const inUrl = settings.nats.find((url) => url.username);
  const pass = settings.natsPassword || inUrl?.password || undefined;
  const creds = readFlagFile("--nats-creds-file", settings.natsCredsFile);
  const files = readTlsFiles("nats", settings.natsCaFile, settings.natsCertFile, settings.natsKeyFile);
  const tls = { ...files, checkServerIdentity: isOneOf(settings.nats) };
  return {
    name,
    servers: settings.nats.map(hostAndPort),
    user: settings.natsUser || (pass ? inUrl?.username : undefined),
    pass,
    // By NATS's convention, a URL's user without a password is a token.
    token: settings.natsToken || (pass ? undefined : inUrl?.username),
    authenticator: creds === undefined ? undefined : credsAuthenticator(Buffer.from(creds)),
    tls: files || settings.nats.some((url) => url.scheme === "tls") ? tls : undefined,
    // Otherwise the client asks DNS itself, without the hosts file, the search domains or a deadline.
    resolve: false,
    timeout: 5_000,
    maxReconnectAttempts: -1,
    reconnectTimeWait: 250,
    // A server that hangs must be noticed within a lease. In a cluster, `watchForSilence` is quicker.
    pingInterval: 1_500,
    maxPingOut: 3,
    noAsyncTraces: true,
  };
}

/** The same options, with the `last` servers tried in their order after any others. */
export function withLast(options: ConnectionOptions, last: readonly string[]): ConnectionOptions {
  if (last.length === 0) return options;
  const others = [options.servers ?? []].flat().filter((server) => !last.includes(server));
  return { ...options, servers: [...others, ...last], noRandomize: true };
}
