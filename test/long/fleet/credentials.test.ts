import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import {
  Bucket,
  Bus,
  busFlags,
  createLogger,
  parseFlags,
  RedisClient,
  redisFlags,
  systemClock,
} from "@flotilla/runtime";
import { nkeys } from "nats";
import { expect, test } from "vitest";
import {
  closeAfterTest,
  findProgram,
  freePort,
  Server,
  scratchFolder,
  startNats,
  startRedis,
  waitFor,
} from "../../support/index.ts";
import { createCertificate } from "../../support/sources/certificates.ts";

const context = { clock: systemClock, log: createLogger("test", "silent") };
const openBus = (...argv) => closeAfterTest(new Bus(parseFlags(busFlags, argv, {}), "test", context));
const openRedis = (...argv) => closeAfterTest(new RedisClient(parseFlags(redisFlags, argv, {}), context));
const stores = (bus) =>
  waitFor("a write", () => new Bucket(bus, "test").compareAndSet("a", Buffer.from("b"), 0));

async function saved(text) {
  const path = join(scratchFolder("credentials"), "file");
  await writeFile(path, text);
  return path;
}

async function certificate() {
  const { cert, key } = await createCertificate();
  return { cert: await saved(cert), key: await saved(key) };
}

function natsJwt(issuer, subject, nats) {
  const encode = (part) => Buffer.from(JSON.stringify(part)).toString("base64url");
  const claims = {
    iat: 1,
    iss: issuer.getPublicKey(),
    sub: subject.getPublicKey(),
    nats: { ...nats, version: 2 },
  };
  const signed = `${encode({ typ: "JWT", alg: "ed25519-nkey" })}.${encode(claims)}`;
  return `${signed}.${Buffer.from(issuer.sign(Buffer.from(signed))).toString("base64url")}`;
}

test("NATS takes a credentials file, also with a byte order mark and CRLF", async () => {
  const [operator, user] = [nkeys.createOperator(), nkeys.createUser()];
  const [system, account] = [nkeys.createAccount(), nkeys.createAccount()];
  const unlimited = { subs: -1, data: -1, payload: -1 };
  const limits = { ...unlimited, conn: -1, disk_storage: -1, mem_storage: -1, streams: -1, consumer: -1 };
  const config = `operator: "${await saved(natsJwt(operator, operator, { type: "operator" }))}"
    system_account: ${system.getPublicKey()}
    resolver: MEMORY
    resolver_preload: {
      ${system.getPublicKey()}: "${natsJwt(operator, system, { type: "account" })}"
      ${account.getPublicKey()}: "${natsJwt(operator, account, { type: "account", limits })}"
    }`;
  const { url } = closeAfterTest(await startNats({ config }));
  const block = (title, body) => `-----BEGIN ${title}-----\r\n${body}\r\n------END ${title}------\r\n\r\n`;
  const jwt = block("NATS USER JWT", natsJwt(account, user, { type: "user", ...unlimited }));
  const creds = await saved(`\ufeff${jwt}${block("USER NKEY SEED", Buffer.from(user.getSeed()))}`);
  expect(await stores(openBus("--nats", url, "--nats-creds-file", creds))).toBe(1);
  const stranger = openBus("--nats", url);
  await waitFor("a refusal", () => /Authorization Violation/i.test(stranger.problem()));
});

test("NATS takes a client certificate", async () => {
  const { cert, key } = await certificate();
  const config = `tls { cert_file: "${cert}", key_file: "${key}", ca_file: "${cert}", verify: true }`;
  const nats = closeAfterTest(await startNats({ config }));
  const trusting = ["--nats", nats.url, "--nats-ca-file", cert];
  expect(await stores(openBus(...trusting, "--nats-cert-file", cert, "--nats-key-file", key))).toBe(1);
  openBus(...trusting);
  await waitFor("a refusal", () => /didn't provide a certificate/.test(nats.logs()));
});

test("Sentinel and its master take TLS, a client certificate and a password each", async () => {
  const { cert, key } = await certificate();
  const [masterPort, sentinelPort, port] = [await freePort(), await freePort(), await freePort()];
  const tls = (tlsPort) =>
    `--tls-port ${tlsPort} --tls-cert-file ${cert} --tls-key-file ${key} --tls-ca-cert-file ${cert}`.split(
      " ",
    );
  closeAfterTest(await startRedis({ args: [...tls(masterPort), "--requirepass", "sesame"] }));
  const config = await saved(`bind 127.0.0.1
    port ${port}
    requirepass barley
    sentinel monitor argocd 127.0.0.1 ${masterPort} 1
    sentinel auth-pass argocd sesame`);
  const args = [config, ...tls(sentinelPort), "--tls-replication", "yes", "--sentinel"];
  const [folder, command] = [scratchFolder("sentinel"), await findProgram("redis-server")];
  await closeAfterTest(
    new Server({ name: "sentinel", scheme: "redis", port, folder, command, args }),
  ).start();
  const redis = openRedis(
    ...[
      "--redis-sentinels",
      `127.0.0.1:${sentinelPort}`,
      "--redis-sentinel-password=barley",
      "--redis-password=sesame",
    ],
    ...["--redis-ca-file", cert, "--redis-cert-file", cert, "--redis-key-file", key],
  );
  await waitFor("a write", () => redis.set("a", "b", 60_000).then(() => true));
  expect(String(await redis.get("a"))).toBe("b");
});
