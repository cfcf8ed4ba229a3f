import { unique } from '../../base/collections.js';
import { prefixesOf } from '../../model/manifest/field-path.js';
import { type FieldEdit, getField } from '../../model/manifest/fields.js';
import { child, isObject, type Json, listAt, same, type Value } from '../../model/manifest/json.js';
import { readWord } from '../../model/manifest/yaml-schema.js';
import { counterpartIn } from './agreement.js';
import { editWithin } from './copied-block.js';
import type { Goal } from './goals.js';
import { KEY_MARK, type Probe, VALUE_MARK, withAddition } from './probes.js';
import { changedLines, decoded, scalarLines } from './texts.js';

const MOST_READINGS = 4;
/** Templates often put a name in upper case. */
const ANY_MARK = new RegExp(`(${KEY_MARK}|${VALUE_MARK})`, 'gi');

/** Edits that put what the goal asks for where a probe's marks turned up. */
export function markedEdits(probe: Probe, goal: Goal): FieldEdit[] {
  // Reading YAML is the slow part. A Secret may hold a mark in base64.
  if (goal.object.ref.kind !== 'Secret' && !probe.output?.text.match(ANY_MARK)) return [];
  const body = counterpartIn(probe.output, goal.object.ref);
  return body ? [...copiedEdits(probe, goal, body), ...filledEdits(probe, goal, body)] : [];
}

/** The addition turned up as it is, at the field or in a block around it. */
function copiedEdits({ node, addition }: Probe, goal: Goal, body: Json): FieldEdit[] {
  return prefixesOf(goal.path).flatMap((block): FieldEdit[] => {
    const held = getField(body, block);
    if (held === VALUE_MARK && addition === VALUE_MARK) {
      const value = getField(goal.wanted, block);
      return typings(value).map((typed) => ({ path: node.path, value: typed }));
    }
    const isCopied = Array.isArray(addition)
      ? listAt(held).some((item) => same(item, addition[0]))
      : isObject(addition) && child(held, KEY_MARK) === VALUE_MARK;
    const value = node.value ?? (Array.isArray(addition) ? [] : {});
    const edit = isCopied && editWithin({ path: node.path, value }, block, goal);
    return edit ? [edit] : [];
  });
}

/** The template built a line or an item around the marks, as in `--KEY=VALUE`. What fills them is read off the goal. */
function filledEdits({ node, addition }: Probe, goal: Goal, body: Json): FieldEdit[] {
  // A new entry stands beside the field, under the marked key.
  const key = goal.path.at(-1);
  const parent = getField(body, goal.path.slice(0, -1));
  const siblings = goal.change !== 'added' ? [] : typeof key === 'string' ? [child(parent, KEY_MARK)] : [parent];
  const patterns = [getField(body, goal.path), ...siblings].flatMap((value) => scalarLines(decoded(goal, value)));
  const marked = patterns
    .map((line) => line.replace(ANY_MARK, (mark) => mark.toLowerCase()))
    .filter((line) => line.includes(KEY_MARK) || line.includes(VALUE_MARK));
  if (marked.length === 0) return [];

  const lines = changedLines(goal).gained;
  const readings = marked.flatMap((pattern) => lines.flatMap((line) => readMarks(pattern, line) ?? []));
  const found = (mark: 'key' | 'value'): string[] =>
    unique(readings.flatMap((reading) => reading[mark] ?? [])).slice(0, MOST_READINGS);
  const whole = marked.includes(VALUE_MARK)
    ? [decoded(goal, goal.after)].filter((text) => typeof text === 'string')
    : [];
  const keys = JSON.stringify(addition).includes(KEY_MARK)
    ? [...found('key'), ...(typeof key === 'string' ? [key] : [])]
    : [''];
  const values = unique([...whole, ...found('value')]).flatMap((text) => unique([text, readWord(text) ?? text]));
  const additions = keys.flatMap((name) => values.map((value) => fill(addition, name, value)));
  // An item with more than a name and a value, such as `valueFrom`.
  if (Array.isArray(addition) && isObject(goal.after)) additions.push([goal.after]);
  return additions.map((filled) =>
    isObject(filled)
      ? { path: [...node.path, Object.keys(filled)[0]!], value: Object.values(filled)[0] }
      : { path: node.path, value: withAddition(node.value, filled) },
  );
}

/** The value, and as a text if it is a number that Helm would print with an exponent. */
function typings(value: Value): Value[] {
  return typeof value === 'number' ? [value, String(value)] : [value];
}

/** What the marks of `pattern` would have to be for it to read as `line`. */
function readMarks(pattern: string, line: string): { key?: string; value?: string } | undefined {
  const [head = '', first, middle = '', second, tail = '', ...more] = pattern.split(ANY_MARK);
  const end = second ? tail : middle;
  if (more.length > 0 || !line.startsWith(head) || !line.endsWith(end)) return undefined;
  const inner = line.slice(head.length, line.length - end.length);
  const split = second ? inner.indexOf(middle) : inner.length;
  if (split <= 0) return undefined;
  const nameOf = (mark: string | undefined): string => (mark === KEY_MARK ? 'key' : 'value');
  return {
    [nameOf(first)]: inner.slice(0, split),
    ...(second && { [nameOf(second)]: inner.slice(split + middle.length) }),
  };
}

function fill(addition: Json, key: string, value: Json): Json {
  if (Array.isArray(addition)) return addition.map((item) => fill(item, key, value));
  if (!isObject(addition)) return addition === KEY_MARK ? key : value;
  const entries = Object.entries(addition);
  return Object.fromEntries(entries.map(([name, item]) => [name === KEY_MARK ? key : name, fill(item!, key, value)]));
}
