/** Shares each load among its callers for a while. Failures are not kept. */
export class ExpiringCache<Value> {
  private readonly entries = new Map<string, { value: Promise<Value>; loadedAt: number }>();

  get(key: string, maxAgeMs: number, load: () => Promise<Value>): Promise<Value> {
    const known = this.entries.get(key);
    if (known && Date.now() - known.loadedAt < maxAgeMs) return known.value;
    const entry = { value: load(), loadedAt: Infinity };
    this.entries.set(key, entry);
    entry.value.then(
      () => (entry.loadedAt = Date.now()),
      () => this.entries.delete(key),
    );
    return entry.value;
  }
}
