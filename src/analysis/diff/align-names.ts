import { groupBy } from '../../base/collections.js';
import { lastKey, type Path } from '../../model/manifest/field-path.js';
import { isObject, type Json, type JsonObject, same, textAt, type Value } from '../../model/manifest/json.js';
import type { Masker } from '../../model/masking/masker.js';
import type { Namesakes } from './namesakes.js';

export interface Alignment {
  /** The second object, spelt like the first wherever they differ only by a release's name or namespace. */
  body: JsonObject;
  /** Where that is. */
  paths: Path[];
  /** What each text was, of which only some lines were spelt anew. */
  originals: Map<Value, string>;
}

export function alignNames(first: JsonObject, second: JsonObject, namesakes: Namesakes, masker: Masker): Alignment {
  const kind = textAt(first, 'kind') ?? '';
  const paths: Path[] = [];
  const originals = new Map<Value, string>();

  /** `at` is the place in the second object, which picks its items by other names. */
  const alignText = (left: string, right: string, path: Path, at: Path): string => {
    // `web:staging` and `web:prod` are two images, and two secrets are two secrets.
    if (lastKey(path) === 'image' || masker.hides(kind, path, left, first) || masker.hides(kind, at, right, second))
      return right;
    const aligned = namesakes.match(left, right) ? left : alignLines(left, right, namesakes);
    if (aligned !== right) paths.push(path);
    if (aligned !== right && aligned !== left) originals.set(aligned, right);
    return aligned;
  };

  const align = (left: Value, right: Json, path: Path, at: Path): Json => {
    if (same(left, right)) return right;
    if (typeof left === 'string' && typeof right === 'string') return alignText(left, right, path, at);
    if (Array.isArray(left) && Array.isArray(right)) {
      const partners = pairUp(left.map(labelOf), right.map(labelOf), namesakes);
      return right.map((item, index) => {
        const partner = labelOf(item) === undefined ? index : partners[index];
        if (partner === undefined) return item;
        const name = textAt(left[partner], 'name');
        return align(left[partner], item, [...path, name === undefined ? partner : { name }], [...at, index]);
      });
    }
    if (!isObject(left) || !isObject(right)) return right;
    const [own, keys] = [Object.keys(left), Object.keys(right)];
    const partners = pairUp(own, keys, namesakes);
    return Object.fromEntries(
      keys.map((key, index) => {
        const partner = own[partners[index] ?? -1];
        if (partner === undefined) return [key, right[key]];
        if (partner !== key) paths.push([...path, partner]);
        return [partner, align(left[partner], right[key]!, [...path, partner], [...at, key])];
      }),
    );
  };

  return { body: align(first, second, [], []) as JsonObject, paths, originals };
}

function labelOf(item: Json): string | undefined {
  return typeof item === 'string' ? item : textAt(item, 'name');
}

function alignLines(left: string, right: string, namesakes: Namesakes): string {
  const [own, lines] = [left.split('\n'), right.split('\n')];
  const partners = pairUp(own, lines, namesakes);
  return lines.map((line, index) => own[partners[index] ?? -1] ?? line).join('\n');
}

/** How many texts with the same key are tried, so that a file of like lines takes no quadratic time. */
const MOST_TRIED = 50;

/** For each of `right`, the index of its partner in `left`: the same text, or else a namesake. None is taken twice. */
function pairUp(
  left: readonly (string | undefined)[],
  right: readonly (string | undefined)[],
  namesakes: Namesakes,
): (number | undefined)[] {
  const labelled = left.flatMap((text, index) => (text === undefined ? [] : [{ text, index }]));
  const byText = groupBy(labelled, ({ text }) => text);
  const equal = right.map((text) => (text === undefined ? undefined : byText.get(text)?.shift()?.index));
  const byKey = groupBy([...byText.values()].flat(), ({ text }) => namesakes.keyOf(text));
  return right.map((text, index) => {
    if (equal[index] !== undefined || text === undefined) return equal[index];
    const candidates = byKey.get(namesakes.keyOf(text));
    const found = candidates?.slice(0, MOST_TRIED).findIndex((each) => namesakes.match(each.text, text)) ?? -1;
    return found < 0 ? undefined : candidates!.splice(found, 1)[0]!.index;
  });
}
