import { createCipheriv, createDecipheriv, createHmac, hkdfSync, randomBytes } from "node:crypto";

const NONCE_BYTES = 12;
const TAG_BYTES = 16;
/** How much longer a sealed entry is than its content. */
export const SEAL_OVERHEAD_BYTES = NONCE_BYTES + TAG_BYTES;

/** Encrypts and authenticates cache entries. Each is bound to its key, so that none can stand in for another. */
export class Seal {
  readonly #cipherKey: Buffer;
  readonly #nameKey: Buffer;

  constructor(secret: string) {
    const material = secret || randomBytes(32);
    const derive = (purpose: string): Buffer => Buffer.from(hkdfSync("sha256", material, "", purpose, 32));
    this.#cipherKey = derive("flotilla render cache: content");
    this.#nameKey = derive("flotilla render cache: names");
  }

  /** The Redis key. It is keyed too, or a reader could confirm a guess at a secret Helm value. */
  name(key: string): string {
    return `flotilla|render|v2|${createHmac("sha256", this.#nameKey).update(key).digest("base64url")}`;
  }

  close(key: string, plain: Buffer): Buffer {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv("aes-256-gcm", this.#cipherKey, nonce).setAAD(Buffer.from(key));
    return Buffer.concat([nonce, cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
  }

  /** Undefined if the entry was changed, or was sealed for another key or with another secret. */
  open(key: string, sealed: Buffer): Buffer | undefined {
    if (sealed.length < SEAL_OVERHEAD_BYTES) return undefined;
    const decipher = createDecipheriv("aes-256-gcm", this.#cipherKey, sealed.subarray(0, NONCE_BYTES));
    decipher.setAAD(Buffer.from(key)).setAuthTag(sealed.subarray(-TAG_BYTES));
    try {
      return Buffer.concat([decipher.update(sealed.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()]);
    } catch {
      return undefined;
    }
  }
}
