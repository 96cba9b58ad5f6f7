import { type FlagValues, flag } from "@flotilla/runtime";
import type { FastifyPluginAsync } from "fastify";
import type { CoordinatorContext } from "../context.ts";

export const webhookFlags = {
  webhookMaxSize: flag.bytes("The largest webhook payload that is read.", "10Mi"),
  webhookAllowUnsigned: flag.boolean(
    "Accept webhooks from a provider for which argocd-secret has no secret.",
  ),
};

export type WebhookSettings = FlagValues<typeof webhookFlags>;

/** `POST /api/webhook`, for the API server to mount outside its own authentication. */
export async function loadWebhooks(
  context: CoordinatorContext,
  settings: WebhookSettings,
): Promise<FastifyPluginAsync> {
  return (await import("./plugin.ts")).webhookPlugin(context, settings);
}
