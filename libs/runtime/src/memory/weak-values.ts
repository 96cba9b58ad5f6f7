/** A map that keeps a value only for as long as something else does. */
export class WeakValues<Key, Value extends object> {
  readonly #values = new Map<Key, WeakRef<Value>>();
  readonly #collected = new FinalizationRegistry<Key>((key) => {
    if (!this.get(key)) this.#values.delete(key);
  });

  get(key: Key): Value | undefined {
    return this.#values.get(key)?.deref();
  }

  set(key: Key, value: Value): void {
    this.#values.set(key, new WeakRef(value));
    this.#collected.register(value, key);
  }
}
