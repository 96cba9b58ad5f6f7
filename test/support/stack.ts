import { readFileSync } from "node:fs";
import { rename, writeFile } from "node:fs/promises";
import { customResourceDefinitions, type KubeObject } from "@flotilla/proto";
import {
  assemble,
  type ControlPlane,
  type ControlPlaneAccess,
  type ControlPlaneOptions,
  installCrds,
  startControlPlane,
} from "@flotilla/sandbox";
import { argoCrds } from "./shared-data.ts";

/** Names the file that describes the control plane which all test files share. */
export const STACK_VARIABLE = "FLOTILLA_TEST_STACK";

export interface HubOptions extends ControlPlaneOptions {
  /** Default: Flotilla's own, or Argo CD's where FLOTILLA_TEST_CRDS is `argo`. */
  readonly crds?: readonly KubeObject[];
}

function defaultCrds(): readonly KubeObject[] {
  const crds = process.env.FLOTILLA_TEST_CRDS === "argo" ? argoCrds() : customResourceDefinitions();
  if (!crds) throw new Error("FLOTILLA_TEST_CRDS is argo, but Argo CD's CRDs are absent");
  return crds;
}

/** A control plane with the CRDs installed, for a test that must break one or read its audit log. */
export function startHub({ crds = defaultCrds(), ...options }: HubOptions = {}): Promise<ControlPlane> {
  return assemble(async (teardown) => {
    const plane = teardown.own(await startControlPlane(options));
    await installCrds(plane.objects, crds);
    return plane;
  });
}

export async function writeStackFile(file: string, access: ControlPlaneAccess): Promise<void> {
  await writeFile(`${file}.new`, JSON.stringify(access), { mode: 0o600 });
  await rename(`${file}.new`, file);
}

/** The shared control plane. It runs workloads; leave it running. */
export function sharedPlane(): ControlPlaneAccess {
  const file = process.env[STACK_VARIABLE];
  if (!file)
    throw new Error(`${STACK_VARIABLE} is not set: only the e2e and long test projects have a control plane`);
  return JSON.parse(readFileSync(file, "utf8")) as ControlPlaneAccess;
}

export function isSharedPlane({ etcdUrl }: ControlPlaneAccess): boolean {
  return Boolean(process.env[STACK_VARIABLE]) && sharedPlane().etcdUrl === etcdUrl;
}
