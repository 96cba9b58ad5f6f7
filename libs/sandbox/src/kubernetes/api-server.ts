import { generateKeyPairSync } from "node:crypto";
import { readFile, writeFile } from "node:fs/promises";
import { get } from "node:https";
import { join } from "node:path";
import { freePort, LOOPBACK } from "../process/ports.ts";
import { scratchFolder } from "../process/scratch.ts";
import { findProgram } from "../programs/find.ts";
import { Server } from "../servers/server.ts";
import { WRITES_AUDIT_POLICY } from "./audit-log.ts";

export interface ApiServerOptions {
  /** Keeps an audit log: of every write, or by this policy. */
  readonly audit?: boolean | object;
  /** More flags for kube-apiserver. A later flag overrides an earlier one. */
  readonly apiServerArgs?: readonly string[];
}

/** Files in the API server's folder. It makes the certificate and its key itself. */
export const CERTIFICATE_FILE = "apiserver.crt";
export const KEY_FILE = "apiserver.key";
export const SIGNING_KEY_FILE = "service-accounts.key";
export const AUDIT_LOG_FILE = "audit.log";

export async function startApiServer(
  etcdUrl: string,
  token: string,
  options: ApiServerOptions,
): Promise<Server> {
  const folder = scratchFolder("apiserver");
  const port = await freePort();
  const args = [
    `--etcd-servers=${etcdUrl}`,
    `--cert-dir=${folder}`,
    `--bind-address=${LOOPBACK}`,
    `--secure-port=${port}`,
    // With these three, a webhook or an APIService can only ever dial loopback.
    `--advertise-address=${LOOPBACK}`,
    "--endpoint-reconciler-type=none",
    "--service-cluster-ip-range=127.64.0.0/16",
    // Pods need not wait for a default ServiceAccount, nor nodes for a controller to lift their taint.
    "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
    "--allow-privileged",
    ...(await identityFlags(folder, token)),
    ...(await auditFlags(folder, options.audit)),
    ...(options.apiServerArgs ?? []),
  ];
  const command = await findProgram("kube-apiserver");
  const isReady = (): Promise<boolean> => answersReady(port, token, folder);
  return new Server({
    name: "kube-apiserver",
    scheme: "https",
    port,
    folder,
    command,
    args,
    isReady,
  }).start();
}

async function identityFlags(folder: string, token: string): Promise<string[]> {
  const tokens = join(folder, "tokens.csv");
  const signingKey = join(folder, SIGNING_KEY_FILE);
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  await writeFile(tokens, `${token},admin,admin,system:masters\n`);
  await writeFile(signingKey, privateKey.export({ type: "sec1", format: "pem" }));
  return [
    "--authorization-mode=RBAC",
    `--token-auth-file=${tokens}`,
    `--service-account-issuer=https://${LOOPBACK}`,
    `--service-account-key-file=${signingKey}`,
    `--service-account-signing-key-file=${signingKey}`,
  ];
}

async function auditFlags(folder: string, audit: ApiServerOptions["audit"]): Promise<string[]> {
  if (!audit) return [];
  const policy = join(folder, "audit-policy.json");
  await writeFile(policy, JSON.stringify(audit === true ? WRITES_AUDIT_POLICY : audit));
  return [
    `--audit-policy-file=${policy}`,
    `--audit-log-path=${join(folder, AUDIT_LOG_FILE)}`,
    // In megabytes. Readers expect one file.
    "--audit-log-maxsize=100000",
  ];
}

async function answersReady(port: number, token: string, folder: string): Promise<boolean> {
  const request = {
    host: LOOPBACK,
    port,
    path: "/readyz",
    agent: false,
    ca: await readFile(join(folder, CERTIFICATE_FILE)),
    headers: { authorization: `Bearer ${token}` },
    signal: AbortSignal.timeout(10_000),
  };
  return new Promise((resolve, reject) => {
    get(request, (response) => resolve(response.resume().statusCode === 200)).on("error", reject);
  });
}
