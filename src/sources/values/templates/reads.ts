import type { Path } from '../../../model/manifest/field-path.js';
import type { JsonObject, Value } from '../../../model/manifest/json.js';

export interface Read {
  path: Path;
  /** The template copied it or went through it, so everything in it may matter. */
  isWhole: boolean;
}

/** Notes which values a template asks for, those that are not set too. */
export class ReadLog {
  private readonly origins = new Map<Value, Path>();
  private readonly byPath = new Map<string, Read>();

  constructor(values: JsonObject) {
    this.origins.set(values, []);
  }

  get reads(): Read[] {
    return [...this.byPath.values()];
  }

  /** `further` are the keys that the template would go on to, had `value` been set. */
  noteKey(container: Value, key: string | number, value: Value, further: readonly string[] = []): void {
    const origin = this.origins.get(container);
    if (!origin) return;
    const path = [...origin, key];
    if (typeof value === 'object' && value !== null && !this.origins.has(value)) this.origins.set(value, path);
    this.note((value ?? null) === null ? [...path, ...further] : path);
  }

  noteWhole(value: Value): void {
    const origin = this.origins.get(value);
    if (origin) this.note(origin).isWhole = true;
  }

  private note(path: Path): Read {
    const key = path.join('\n');
    const read = this.byPath.get(key) ?? { path, isWhole: false };
    this.byPath.set(key, read);
    return read;
  }
}
