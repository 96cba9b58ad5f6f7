import { randomBytes } from "node:crypto";
import { cp, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { startNodeSimulator } from "../node/simulator.ts";
import { Daemon } from "../process/daemon.ts";
import { scratchFolder } from "../process/scratch.ts";
import { assemble } from "../process/teardown.ts";
import { findProgram } from "../programs/find.ts";
import type { Server } from "../servers/server.ts";
import { type ControlPlaneAccess, writeKubeconfig } from "./access.ts";
import {
  type ApiServerOptions,
  AUDIT_LOG_FILE,
  CERTIFICATE_FILE,
  KEY_FILE,
  SIGNING_KEY_FILE,
  startApiServer,
} from "./api-server.ts";
import { type AuditEvent, readAuditLog } from "./audit-log.ts";
import { startEtcd } from "./etcd.ts";
import { Objects } from "./objects.ts";

export interface ControlPlaneOptions extends ApiServerOptions {
  /**
   * Runs kube-controller-manager and the node simulator. Without them no Pod is created or run,
   * no garbage is collected, and neither a foreground deletion nor a namespace's ever ends.
   */
  readonly workloads?: boolean;
}

export interface ControlPlane {
  readonly access: ControlPlaneAccess;
  /** The path of an administrator's kubeconfig. */
  readonly kubeconfig: string;
  readonly objects: Objects;
  /** Either can be killed, frozen and restarted; addresses, credentials and data stay. */
  readonly etcd: Server;
  readonly apiServer: Server;
  /** Needs the `audit` option. */
  auditEvents(keep?: (event: AuditEvent) => boolean): Promise<AuditEvent[]>;
  /** Backs etcd up. `restore` restarts the cluster from that backup, so resourceVersions go backwards. */
  snapshot(): Promise<{ restore(): Promise<void> }>;
  close(): Promise<void>;
}

/** Starts a real Kubernetes control plane on loopback. It takes some seconds and about 0.5 GiB. */
export function startControlPlane(options: ControlPlaneOptions = {}): Promise<ControlPlane> {
  return assemble(async (teardown) => {
    const token = randomBytes(24).toString("hex");
    const etcd = teardown.own(await startEtcd());
    const apiServer = teardown.own(await startApiServer(etcd.url, token, options));
    const access: ControlPlaneAccess = {
      server: apiServer.url,
      token,
      certificate: await readFile(join(apiServer.folder, CERTIFICATE_FILE), "utf8"),
      key: await readFile(join(apiServer.folder, KEY_FILE), "utf8"),
      etcdUrl: etcd.url,
    };
    const kubeconfig = await writeKubeconfig(join(apiServer.folder, "kubeconfig"), access);
    const objects = teardown.own(new Objects(access));
    if (options.workloads) {
      const controllers = await startControllerManager(kubeconfig, apiServer.folder);
      teardown.defer(() => controllers.kill());
      teardown.own(await startNodeSimulator(objects));
    }
    return {
      access,
      kubeconfig,
      objects,
      etcd,
      apiServer,
      auditEvents: (keep = () => true) => readAuditLog(join(apiServer.folder, AUDIT_LOG_FILE), keep),
      snapshot: () => snapshot(etcd, apiServer),
      close: () => teardown.close(),
    };
  });
}

async function startControllerManager(kubeconfig: string, folder: string): Promise<Daemon> {
  return new Daemon({
    name: "kube-controller-manager",
    command: await findProgram("kube-controller-manager"),
    logFile: join(folder, "controller-manager.log"),
    args: [
      `--kubeconfig=${kubeconfig}`,
      `--service-account-private-key-file=${join(folder, SIGNING_KEY_FILE)}`,
      `--root-ca-file=${join(folder, CERTIFICATE_FILE)}`,
      "--leader-elect=false",
      "--secure-port=0",
      // The simulated node sends no heartbeats, and this controller would evict its Pods for that.
      "--controllers=*,-node-lifecycle-controller",
      `--flex-volume-plugin-dir=${join(folder, "volume-plugins")}`,
      "--kube-api-qps=500",
      "--kube-api-burst=1000",
    ],
  }).start();
}

async function snapshot(etcd: Server, apiServer: Server): Promise<{ restore(): Promise<void> }> {
  const data = join(etcd.folder, "data");
  const backup = scratchFolder("etcd-backup");
  etcd.freeze();
  await cp(data, backup, { recursive: true }).finally(() => etcd.thaw());
  return {
    async restore() {
      await apiServer.kill();
      await etcd.kill();
      await rm(data, { recursive: true });
      await cp(backup, data, { recursive: true });
      await etcd.start();
      await apiServer.start();
    },
  };
}
