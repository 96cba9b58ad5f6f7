import type { GroupVersionSchema } from "@flotilla/engine";
import { SingleFlight, WeakValues } from "@flotilla/runtime";

/**
 * Reduced schemas, shared between clusters by the hash that each server gives its document.
 * A schema lives as long as some cluster holds it.
 */
export class SchemaStore {
  readonly #loaded = new WeakValues<string, GroupVersionSchema>();
  readonly #loading = new SingleFlight<string, GroupVersionSchema>();

  get(key: string): GroupVersionSchema | undefined {
    return this.#loaded.get(key);
  }

  /** The download that some cluster has under way. */
  pending(key: string): Promise<GroupVersionSchema> | undefined {
    return this.#loading.running(key);
  }

  /** Keeps the outcome of `download`, which runs even if another cluster's is under way. */
  add(key: string, download: () => Promise<GroupVersionSchema>): Promise<GroupVersionSchema> {
    const load = async (): Promise<GroupVersionSchema> => {
      const schema = await download();
      this.#loaded.set(key, schema);
      return schema;
    };
    return this.#loading.running(key) ? load() : this.#loading.run(key, load);
  }
}
