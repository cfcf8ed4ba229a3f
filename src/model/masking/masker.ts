import { remember } from '../../base/collections.js';
import { KedgeError } from '../../base/errors.js';
import { yieldToEventLoop } from '../../base/event-loop.js';
import { findInArguments } from '../credentials/commands.js';
import { findCredentials } from '../credentials/find-credentials.js';
import { findLoggedCredentials } from '../credentials/logged-credentials.js';
import { MASK, replaceSpans, type TextSpan } from '../credentials/spans.js';
import type { Path } from '../manifest/field-path.js';
import { getField } from '../manifest/fields.js';
import { type Json, type JsonObject, listAt, same, textAt, type Value } from '../manifest/json.js';
import { markChanges } from './changes.js';
import { FreeTexts, HIDDEN } from './free-texts.js';
import { KnownSecrets } from './known-secrets.js';
import { isSecretAt, plannedSecretsOf, secretsOf } from './learn.js';
import { type Leaf, mapLeaves, maskingWalk, type Place, placeAt } from './places.js';
import { isFreeText } from './text-places.js';

export { MASK } from '../credentials/spans.js';

/** Who will read what is masked. A cluster's `access` is one. */
export interface Reader {
  /** File contents, arguments, the values of variables, and all other text that is not a name. */
  readsFreeText: boolean;
}

/** Hides a release's secrets, both by where a value stands and by what it contains. From some readers, all free text. */
export class Masker {
  /** Learning waits for first use, since most releases of a fleet scan have nothing to show. */
  private readonly pending = new Map<JsonObject, string>();
  private readonly learned = new Map<JsonObject, string>();
  private secrets = new KnownSecrets();
  /** The two sides of a change share most of their texts. */
  private readonly found = new Map<string, TextSpan[]>();
  /** Undefined for a reader who may see them. */
  private readonly freeTexts: FreeTexts | undefined;

  /** A masker that is not told its reader shows no free text, so that forgetting to tell it cannot leak any. */
  constructor(reader?: Reader) {
    this.freeTexts = reader?.readsFreeText ? undefined : new FreeTexts();
  }

  get hidesFreeText(): boolean {
    return this.freeTexts !== undefined;
  }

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

  /** One for the same reader that knows the same secrets, and holds on to no object or manifest. */
  async withSecretsOnly(): Promise<Masker> {
    await this.settle();
    const masker = new Masker({ readsFreeText: !this.hidesFreeText });
    masker.secrets = this.secrets.copy();
    return masker;
  }

  /** For what a server, a controller or Helm said, which can quote any part of an object. */
  text(text: string): string {
    return this.withoutFreeText(this.typed(text), 'other');
  }

  /** For Kedge's own sentences, whose values and quotations are masked already. */
  sentence(text: string): string {
    return this.withoutFreeText(this.typed(text), 'own');
  }

  /** For what the reader typed, such as a reason. Only secrets are hidden. */
  typed(text: string): string {
    return replaceSpans(text, [...this.findKnown(text), ...findCredentials(text, 'message')], MASK);
  }

  /** For a program's output, where a credential often stands with no key before it. Only a reader of free text gets any. */
  log(text: string): string {
    const masked = this.typed(text);
    return replaceSpans(masked, findLoggedCredentials(masked), MASK);
  }

  /** Hides only the tracked secrets. For text that is not prose, such as a field's path. */
  known(text: string): string {
    return replaceSpans(text, this.findKnown(text), MASK);
  }

  /** The field at `path` of an object or a release's values, safe to show. */
  field(root: Value, path: Path): Value {
    return this.value(textAt(root, 'kind') ?? '', path, getField(root, path), root);
  }

  /** `value`, as it would stand at `path` of a `kind` object. `root` tells the names of items picked by index. */
  value(kind: string, path: Path, value: Value, root?: Value): Value {
    return this.mask(kind, path, value, root, this.freeTexts);
  }

  /** Both sides of a change. Where masking makes them look alike, the second says that it changed. */
  pair(kind: string, path: Path, before: Value, after: Value, root?: Value): [Value, Value] {
    const parts = new Map<string, TextSpan[]>();
    const [old, fresh] = [before, after].map((side) => this.mask(kind, path, side, root, this.freeTexts, parts));
    return [old, markChanges([before, after], [old, fresh], parts)];
  }

  /** Whether it holds a secret. Free text is none. */
  hides(kind: string, path: Path, value: Value, root?: Value): boolean {
    return !same(value, this.withoutSecrets(kind, path, value, root));
  }

  /** Tells where the secrets are. It leaves free text, so it is not for showing. */
  withoutSecrets(kind: string, path: Path, value: Value, root?: Value): Value {
    return this.mask(kind, path, value, root, undefined);
  }

  /** Whether it is one of the learned secrets. A plan may depend on this: it does not change when masking does. */
  isSecretValue(value: string): boolean {
    const secrets = new KnownSecrets();
    for (const [root, kind] of [...this.learned, ...this.pending])
      for (const secret of plannedSecretsOf(root, kind)) secrets.add(secret);
    return secrets.covers(value);
  }

  /** The same error with its text masked: the API server quotes the values that it rejects. */
  error(error: unknown): unknown {
    if (!(error instanceof KedgeError)) return error;
    return new KedgeError(error.code, this.text(error.message), {
      hint: error.hint && this.sentence(error.hint),
      terminalHint: error.terminalHint && this.sentence(error.terminalHint),
    });
  }

  private mask(
    kind: string,
    path: Path,
    value: Value,
    root: Value,
    freeTexts: FreeTexts | undefined,
    parts?: Map<string, TextSpan[]>,
  ): Value {
    this.learnPending();
    const walk = maskingWalk(kind, freeTexts !== undefined);
    const commandLines = new Map<Json[], TextSpan[][]>();
    return mapLeaves(walk, value, placeAt(walk, path, root), (leaf: Leaf, place: Place): Json => {
      const text = String(leaf);
      if (isSecretAt(leaf, place)) return MASK;
      // A chart can put any of its values into a file, whatever the value's key is.
      if (freeTexts && (isFreeText(leaf, place.text) || (kind === '' && isCopied(leaf, freeTexts)))) return HIDDEN;
      if (typeof leaf !== 'string') return this.secrets.find(text).length > 0 ? MASK : leaf;
      const [list, index] = place.item ?? [];
      const program = place.field === 'args' ? listAt(place.parent, 'command') : [];
      const inArguments = list
        ? remember(commandLines, list, () => findInArguments([...program, ...list]))[program.length + index!]!
        : [];
      const spans = [
        ...this.secrets.find(text),
        ...remember(this.found, text, () => findCredentials(text, 'content')),
        ...inArguments,
      ];
      if (spans.length > 0) parts?.set(text, spans);
      return replaceSpans(text, spans, MASK);
    });
  }

  private withoutFreeText(text: string, author: 'own' | 'other'): string {
    return this.freeTexts ? replaceSpans(text, this.freeTexts.find(text, author), HIDDEN) : text;
  }

  private findKnown(text: string): TextSpan[] {
    this.learnPending();
    return this.secrets.find(text);
  }

  private learnPending(): void {
    for (const [root, kind] of this.pending) this.learn(root, kind);
  }

  private learn(root: JsonObject, kind: string): void {
    this.pending.delete(root);
    if (this.learned.has(root)) return;
    this.learned.set(root, kind);
    for (const secret of secretsOf(root, kind)) this.secrets.add(secret);
    this.freeTexts?.learn(root, kind);
  }
}

function isCopied(leaf: Leaf, freeTexts: FreeTexts): boolean {
  const isPlain = typeof leaf === 'boolean' || /^v?\d{1,3}(\.\d{1,3})*$/.test(String(leaf));
  return !isPlain && freeTexts.sharesWordWith(String(leaf));
}
