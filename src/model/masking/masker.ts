import { KedgeError } from '../../base/errors.js';
import { yieldToEventLoop } from '../../base/event-loop.js';
import { isSelector, lastKey, type Path } from '../manifest/field-path.js';
import { getField, step } from '../manifest/fields.js';
import { child, isObject, type Json, type JsonObject, objectAt, same, textAt, type Value } from '../manifest/json.js';
import { hideCredentials, isSwitch, roleOfKey } from './credentials.js';
import { KnownSecrets } from './known-secrets.js';
import { hideLoggedCredentials } from './logged-credentials.js';

export const MASK = '(masked)';
export const MASK_CHANGED = '(masked, changed)';

const LAST_APPLIED = /last-applied|kapp\.k14s\.io\/original|objectset\.rio\.cattle\.io\/applied/;

/** How secret a place in an object is. Below a `credential` key, references such as `name` still show. */
type Secrecy = 'open' | 'credential' | 'inherited' | 'secret';

/** Hides a release's secrets, both by where a value stands and by what it contains. */
export class Masker {
  /** Learning waits for first use, since most releases of a fleet scan have nothing to show. */
  private readonly pending = new Map<JsonObject, string>();
  private readonly learned = new WeakSet<JsonObject>();
  private readonly secrets = new KnownSecrets();

  /** Tracks the secrets in these objects, so that they are hidden wherever else they turn up. */
  learnObjects(objects: Iterable<JsonObject | undefined>): this {
    for (const root of objects) if (root) this.pending.set(root, textAt(root, 'kind') ?? '');
    return this;
  }

  learnValues(...values: JsonObject[]): this {
    for (const root of values) this.pending.set(root, '');
    return this;
  }

  /** Learns now, without holding up the event loop, what first use would learn in one go. */
  async settle(): Promise<void> {
    for (const [root, kind] of this.pending) {
      await yieldToEventLoop();
      this.learn(root, kind);
    }
  }

  text(text: string): string {
    return hideCredentials(this.known(text), MASK);
  }

  /** For a program's output, where a credential often stands with no key before it. */
  log(text: string): string {
    return hideLoggedCredentials(this.known(text), MASK);
  }

  /** Hides only the tracked secrets. For text that is not prose, such as a field's path. */
  known(text: string): string {
    for (const [root, kind] of this.pending) this.learn(root, kind);
    return this.secrets.hide(text, MASK);
  }

  /** The field at `path` of an object or a release's values, safe to show. */
  field(root: Value, path: Path): Value {
    return this.value(textAt(root, 'kind') ?? '', path, getField(root, path), root);
  }

  /** `value`, as it would stand at `path` of a `kind` object. `root` tells the names of items picked by index. */
  value(kind: string, path: Path, value: Value, root?: Value): Value {
    return transform(kind, path, value, secrecyAt(kind, path, root), (leaf, hidden) => {
      if (hidden) return MASK;
      if (typeof leaf === 'string') return this.text(leaf);
      return this.known(String(leaf)) === String(leaf) ? leaf : MASK;
    });
  }

  /** Both sides of a change. Where masking makes them look alike, the second says that it changed. */
  pair(kind: string, path: Path, before: Value, after: Value, root?: Value): [Value, Value] {
    const masked = this.value(kind, path, before, root);
    return [masked, markChanges([before, after], [masked, this.value(kind, path, after, root)])];
  }

  hides(kind: string, path: Path, value: Value, root?: Value): boolean {
    return !same(value, this.value(kind, path, value, root));
  }

  /** The same error with its text masked: the API server quotes the values that it rejects. */
  error(error: unknown): unknown {
    if (!(error instanceof KedgeError)) return error;
    return new KedgeError(error.code, this.text(error.message), { hint: error.hint && this.text(error.hint) });
  }

  private learn(root: JsonObject, kind: string): void {
    this.pending.delete(root);
    if (this.learned.has(root)) return;
    this.learned.add(root);
    transform(kind, [], root, 'open', (leaf, hidden, key) => {
      // `tlsSecret` or `auth.username` may hold just a name, and tracking would hide that name everywhere.
      const mayBeName = hidden === 'inherited' || (hidden === 'credential' && /secrets?$/i.test(key));
      if (hidden && !(mayBeName && isDnsName(leaf))) this.secrets.add(String(leaf));
      return leaf;
    });
    for (const encoded of kind === 'Secret' ? Object.values(objectAt(root, 'data')) : []) {
      if (typeof encoded === 'string') this.secrets.add(Buffer.from(encoded, 'base64').toString());
    }
  }
}

function isDnsName(value: Json): boolean {
  return typeof value === 'string' && /^[a-z]+([.-][a-z]+)*$/.test(value);
}

function secrecyAt(kind: string, path: Path, root: Value): Secrecy {
  let secrecy: Secrecy = 'open';
  let parent = root;
  for (const [depth, segment] of path.entries()) {
    const picked = path[depth - 1];
    if (typeof segment === 'string')
      secrecy = descend(kind, secrecy, segment, depth, parent ?? (isSelector(picked) ? picked : undefined));
    parent = step(parent, segment);
  }
  return secrecy;
}

function descend(kind: string, secrecy: Secrecy, key: string, depth: number, parent: Value): Secrecy {
  if (secrecy === 'secret' || LAST_APPLIED.test(key)) return 'secret';
  // Values can hold a whole Secret, as in `extraObjects`.
  const inSecret = depth === 0 ? kind === 'Secret' : child(parent, 'kind') === 'Secret';
  if (inSecret && (key === 'data' || key === 'stringData')) return 'secret';
  // In `{name: DB_PASSWORD, value: …}` the name says what the value is.
  const role = roleOfKey(key === 'value' ? (textAt(parent, 'name') ?? key) : key);
  if (role === 'credential') return 'credential';
  return role === 'reference' || secrecy === 'open' ? 'open' : 'inherited';
}

/** `root`, which stands at `path`, with each leaf replaced. Parts in which nothing is replaced are not copied. */
function transform(
  kind: string,
  path: Path,
  root: Value,
  start: Secrecy,
  leaf: (value: Json, hidden: Secrecy | false, key: string) => Json,
): Value {
  const visit = (value: Value, key: string, depth: number, secrecy: Secrecy): Value => {
    if (Array.isArray(value)) {
      const items = value.map((item, index) => {
        const flag = value[index - 1];
        const followsFlag = typeof flag === 'string' && /^--?[\w.-]+$/.test(flag) && roleOfKey(flag) === 'credential';
        const hidden = followsFlag && !String(item).startsWith('-');
        return visit(item, key, depth + 1, hidden ? 'credential' : secrecy) as Json;
      });
      return items.every((item, index) => item === value[index]) ? value : items;
    }
    if (isObject(value)) {
      let map = value;
      for (const name of Object.keys(value)) {
        const item = visit(value[name], name, depth + 1, descend(kind, secrecy, name, depth, value));
        if (item === value[name]) continue;
        if (map === value) map = { ...value };
        map[name] = item;
      }
      return map;
    }
    if (value === undefined || value === null || value === '') return value;
    const hidden =
      secrecy === 'secret' ||
      ((secrecy === 'credential' || (secrecy === 'inherited' && typeof value === 'string')) && !isSwitch(value));
    return leaf(value, hidden && secrecy, key);
  };
  return visit(root, lastKey(path), path.length, start);
}

function markChanges([before, after]: [Value, Value], [maskedBefore, maskedAfter]: [Value, Value]): Value {
  if (after === maskedAfter || same(before, after)) return maskedAfter;
  if (typeof maskedAfter === 'string') {
    return maskedAfter === maskedBefore ? maskedAfter.replaceAll(MASK, MASK_CHANGED) : maskedAfter;
  }
  if (Array.isArray(maskedAfter) && Array.isArray(before) && Array.isArray(after)) {
    return maskedAfter.map((item, index) => {
      const name = child(after[index], 'name');
      const at = name === undefined ? index : before.findLastIndex((old) => child(old, 'name') === name);
      return markChanges([before[at], after[index]], [(maskedBefore as Json[])[at], item]) as Json;
    });
  }
  if (!isObject(maskedAfter)) return maskedAfter;
  const entries = Object.entries(maskedAfter).map(([key, item]) => [
    key,
    markChanges([child(before, key), child(after, key)], [child(maskedBefore, key), item]),
  ]);
  return Object.fromEntries(entries) as JsonObject;
}
