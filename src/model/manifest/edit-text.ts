import { isCollection } from 'yaml';
import { attemptSync, refusal } from '../../base/errors.js';
import type { ManifestObject } from './documents.js';
import type { Path } from './field-path.js';
import { type FieldEdit, getField, locate, setField } from './fields.js';
import { type Json, type JsonObject, same } from './json.js';
import { parseYaml, toYaml } from './yaml.js';
import { type Entry, followEntries, insertEntry, removeEntry, shiftLines } from './yaml-entries.js';

/** JavaScript would round such a number, and reading back could not tell. */
const LARGE_NUMBER = /(?<![\w"'.-])-?\d{16,}(?![\w"'.])/;

/**
 * The manifest with one field of `object` edited, and every other line as it was. With a `model`,
 * the field's lines and their place are copied from there, so that a textual diff against the
 * chart's own render comes out empty.
 */
export function editManifest(
  manifest: string,
  object: ManifestObject,
  edit: FieldEdit,
  model?: ManifestObject,
): string {
  const { text, offset } = object.document;
  const root = read(text) as JsonObject;
  const path = [...object.within, ...edit.path];
  const wanted = setField(root, { ...edit, path });
  if (same(root, wanted)) return manifest;

  const located = locate(edit.value === undefined ? root : wanted, path);
  const isNew = getField(root, path) === undefined;
  const source = model && { text: model.document.text, path: [...model.within, ...locate(model.body, edit.path)] };
  const terminated = text.endsWith('\n') ? text : `${text}\n`;
  // Anchors, merges and repeated keys can defeat a local edit, so each result is read back.
  const attempts = [
    () => editLines(terminated, located, wanted, isNew, { model: source }),
    () => editLines(terminated, located, wanted, isNew, {}),
    // A block of text can swallow the blank lines and comments below it.
    () => editLines(terminated, located, wanted, isNew, { oneLine: true }),
    () => rewriteDocument(text, wanted),
  ];
  for (const attempt of attempts) {
    const edited = attempt();
    if (edited !== undefined && same(read(edited), wanted)) {
      const lines = text.includes('\r\n') ? edited.replace(/\r?\n/g, '\r\n') : edited;
      return manifest.slice(0, offset) + lines + manifest.slice(offset + text.length);
    }
  }
  throw refusal(
    `Kedge cannot edit ${object.ref.kind}/${object.ref.name} in the record without changing other fields.`,
    'Make the change in the chart or its values, and upgrade.',
  );
}

function read(text: string): Json | undefined {
  return attemptSync(() => parseYaml(text.endsWith('\n') ? text : `${text}\n`, { name: 'manifest' })[0]);
}

function editLines(
  text: string,
  path: Path,
  wanted: JsonObject,
  isNew: boolean,
  { model, oneLine = false }: { model?: { text: string; path: Path }; oneLine?: boolean },
): string | undefined {
  const found = followEntries(text, path);
  // A new list item takes an index that an old one holds now.
  const isNewItem = isNew && typeof path.at(-1) === 'number' && found.trail.length === path.length;
  const trail = isNewItem ? found.trail.slice(0, -1) : found.trail;
  const { siblings } = found;
  const target = trail.length === path.length ? trail.at(-1) : undefined;
  const removes = target && (getField(wanted, path) === undefined || shrinks(wanted, path, siblings));
  if (removes && siblings.length > 1) return removeEntry(text, target, siblings);

  const inserts = isNew && siblings.length > 0;
  const depth = inserts ? trail.length + 1 : removes ? trail.length - 1 : trail.length;
  const key = path[depth - 1];
  const value = getField(wanted, path.slice(0, depth));
  if (key === undefined || value === undefined) return undefined;

  const original = model && followEntries(model.text, model.path.slice(0, depth));
  const copied = original?.trail[depth - 1];
  const replaced = inserts ? undefined : trail[depth - 1]!;
  const rewritesSiblings = replaced && depth < path.length && !copied;
  if (rewritesSiblings && LARGE_NUMBER.test(text.slice(replaced.start, replaced.end))) return undefined;
  const flow =
    oneLine || (isCollection(replaced?.node) && replaced.node.flow === true && replaced.node.items.length > 0);
  const column = (replaced ?? siblings[0]!).column;
  const lines =
    model && copied
      ? shiftLines(model.text.slice(copied.start, copied.end), column - copied.column)
      : shiftLines(renderEntry(key, value, flow), column);
  if (replaced) return text.slice(0, replaced.start) + lines + text.slice(replaced.end);

  const earlier = copied && original.siblings.filter(({ start }) => start < copied.start).map((entry) => entry.key);
  const previous =
    typeof key === 'number' ? siblings[key - 1] : siblings.findLast((entry) => earlier?.includes(entry.key) ?? true);
  return insertEntry(text, lines, siblings, previous);
}

function shrinks(wanted: JsonObject, path: Path, siblings: Entry[]): boolean {
  const list = getField(wanted, path.slice(0, -1));
  return Array.isArray(list) && list.length < siblings.length;
}

function renderEntry(key: Path[number], value: Json, flow: boolean): string {
  const wrap = (inner: Json): string => toYaml(typeof key === 'string' ? { [key]: inner } : [inner]);
  return flow ? wrap(null).replace(/null\n$/, () => `${toYaml([value], { flow }).trim().slice(1, -1)}\n`) : wrap(value);
}

function rewriteDocument(text: string, wanted: JsonObject): string | undefined {
  if (LARGE_NUMBER.test(text)) return undefined;
  return /^(#.*\r?\n)*/.exec(text)![0] + toYaml(wanted);
}
