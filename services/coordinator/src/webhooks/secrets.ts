import { type Hub, type RawSecret, secretLine } from "@flotilla/hub";
import { Kinds } from "@flotilla/kube";
import type { Clock } from "@flotilla/runtime";

/** Anyone can send a webhook, so a flood must not become a flood of requests to the hub. */
const REUSE_MS = 2_000;
const OWN_SECRET = "argocd-secret";

/** Reads webhook secrets from argocd-secret, where a value may be `$name:key`, a key of another Secret. */
export class WebhookSecrets {
  readonly #reads = new Map<
    string,
    { readonly startedMs: number; readonly secret: Promise<RawSecret | undefined> }
  >();

  constructor(
    private readonly hub: Hub,
    private readonly clock: Clock,
  ) {}

  /** Rejects if the hub cannot be read or a reference leads nowhere, so that neither passes for "no secret". */
  async get(key: string): Promise<string | undefined> {
    const value = await this.#value(OWN_SECRET, key);
    const [, name, otherKey] = /^\$([\w.-]+):([\w.-]+)$/.exec(value ?? "") ?? [];
    if (!name || !otherKey) return value;
    const referenced = await this.#value(name, otherKey);
    if (referenced === undefined)
      throw new Error(`${key} refers to ${otherKey} of Secret ${name}, which has no value`);
    return referenced;
  }

  async #value(name: string, key: string): Promise<string | undefined> {
    const nowMs = this.clock.nowMs();
    let read = this.#reads.get(name);
    if (!read || nowMs - read.startedMs > REUSE_MS) {
      const { client, namespace } = this.hub;
      read = {
        startedMs: nowMs,
        secret: client.find<RawSecret>(Kinds.secret, { namespace, name }, { timeoutMs: 5_000 }),
      };
      this.#reads.set(name, read);
    }
    const secret = await read.secret;
    return secret && secretLine(secret, key);
  }
}
