import { scrubSecretValues } from "@flotilla/engine";
import { isKubeError, type KubeClient, KubeError } from "@flotilla/kube";
import type { KubeObject, Settings } from "@flotilla/proto";
import type { ScriptRunner } from "@flotilla/scripting";
import type { ClusterSchemas } from "../schemas/cluster-schemas.ts";

/** What one diff or apply works with. The settings are those at its start. */
export type ResourceContext = {
  readonly client: KubeClient;
  readonly schemas: ClusterSchemas;
  readonly scripts: ScriptRunner;
  readonly settings: Settings;
  readonly signal: AbortSignal;
};

/** A patch that cannot be decoded is answered with the whole patched object, which buries the reason. */
const QUOTED_OBJECT = /patch: Invalid value: "[^"\\]*(?:\\.[^"\\]*)*": /;

/** The server and its webhooks quote the values that they refuse. */
export function withoutSecretValues(
  error: unknown,
  objects: readonly (KubeObject | undefined)[],
  { sensitiveAnnotations }: Settings,
): unknown {
  if (!isKubeError(error)) return error;
  const message = scrubSecretValues(error.message.replace(QUOTED_OBJECT, ""), objects, sensitiveAnnotations);
  if (message === error.message) return error;
  const status = { code: error.status?.code, reason: error.status?.reason, message };
  return new KubeError(error.code, message, { status });
}
