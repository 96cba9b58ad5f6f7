import type { GroupVersionSchema } from "@flotilla/engine";

/**
 * Reduced schemas, shared between clusters by the hash that each server gives its document.
 * A schema lives as long as some cluster holds it.
 */
export class SchemaStore {
  readonly #loaded = new Map<string, WeakRef<GroupVersionSchema>>();
  readonly #loading = new Map<string, Promise<GroupVersionSchema>>();
  readonly #collected = new FinalizationRegistry<string>((key) => {
    if (!this.#loaded.get(key)?.deref()) this.#loaded.delete(key);
  });

  get(key: string): GroupVersionSchema | undefined {
    return this.#loaded.get(key)?.deref();
  }

  /** The download that some cluster has under way. */
  pending(key: string): Promise<GroupVersionSchema> | undefined {
    return this.#loading.get(key);
  }

  async add(key: string, download: Promise<GroupVersionSchema>): Promise<GroupVersionSchema> {
    this.#loading.set(key, download);
    try {
      const schema = await download;
      this.#loaded.set(key, new WeakRef(schema));
      this.#collected.register(schema, key);
      return schema;
    } finally {
      if (this.#loading.get(key) === download) this.#loading.delete(key);
    }
  }
}
