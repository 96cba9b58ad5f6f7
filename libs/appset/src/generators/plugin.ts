import type { Dict } from "@flotilla/gotemplate";
import * as z from "zod";
import { invalid } from "../errors.ts";
import { parseBody, refusal } from "../http/responses.ts";
import { pace } from "../pace.ts";
import { type Context, type GeneratorSpec, inMode, type Row, withValues } from "./context.ts";

const DEFAULT_TIMEOUT_SECONDS = 30;

/** `$key` is a key of argocd-secret, and `$name:key` one of another Secret. */
async function readToken(reference: string, { sources, settings }: Context): Promise<string> {
  const [, name = "argocd-secret", key] = /^\$(?:([^:]+):)?(.+)$/.exec(reference) ?? [];
  if (key === undefined) throw invalid("the plugin's token must refer to a Secret, as $key or $secret:key");
  const token = (await sources.secret({ namespace: settings.hubNamespace, name })).data[key];
  if (token === undefined) throw invalid(`Secret ${name} has no key "${key}"`);
  return token.trim();
}

export async function pluginRows(
  { configMapRef, input, values }: GeneratorSpec<"plugin">,
  context: Context,
): Promise<Row[]> {
  const { name } = configMapRef;
  const { data } = await context.sources.configMap({ namespace: context.settings.hubNamespace, name });
  if (!data.baseUrl || !data.token) throw invalid(`ConfigMap ${name} needs baseUrl and token`);
  const timeoutSeconds = Number(data.requestTimeout ?? 0);
  if (!(timeoutSeconds >= 0)) throw invalid(`ConfigMap ${name}: requestTimeout is not a number of seconds`);
  const parameters = (input?.parameters ?? {}) as Dict;
  const url = `${data.baseUrl.replace(/\/$/, "")}/api/v1/getparams.execute`;
  const response = await context.sources.http({
    url,
    headers: {
      authorization: `Bearer ${await readToken(data.token, context)}`,
      "content-type": "application/json",
    },
    body: JSON.stringify({ applicationSetName: context.setName, input: { parameters } }),
    timeoutMs: (timeoutSeconds || DEFAULT_TIMEOUT_SECONDS) * 1000,
  });
  if (response.status >= 300) throw refusal(url, response);
  // Null is how Go writes an empty list. A reply without the field is not an answer at all.
  const reply = z.object({
    output: z.object({ parameters: z.array(z.record(z.string(), z.unknown())).nullable() }),
  });
  const rows: Row[] = [];
  for (const output of parseBody(reply, url, response).output.parameters ?? []) {
    await pace(context.signal);
    const params = { ...inMode(output as Dict, context), generator: { input: { parameters } } };
    rows.push({ params: withValues(params, values, context) });
  }
  return rows;
}
