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

  /** Lets equal values share one copy: `create` runs only if none is in use under `key`. */
  share(key: Key, create: () => Value): Value {
    const known = this.get(key);
    if (known) return known;
    const value = create();
    this.set(key, value);
    return value;
  }
}
