import { isAlias, isMap, isScalar, type Node } from 'yaml';
import { getField, setField } from '../manifest/fields.js';
import { isBlank, isObject, type Json, type JsonObject, same } from '../manifest/json.js';
import type { Entry } from '../manifest/yaml-entries.js';
import { addToBlock, aliasToMerge, removeFromBlock, replaceInBlock } from './block-edits.js';
import { addToFlow, removeFromFlow, replaceInFlow } from './flow-edits.js';
import { childrenOf, isFlow, isNullNode, layoutsOf, lineEndAt, splice, tryReadDocuments } from './layout.js';
import { overwriteScalar } from './scalar-edits.js';
import { editsBetween, type ValueEdit } from './value-edits.js';
import { type Quote, quoteOf, writeCollection, type WritingStyle, writingStyleOf } from './writing-style.js';

/** One edit to make in one text. */
interface Task {
  text: string;
  /** Of the document, among those that hold something. */
  index: number;
  edit: ValueEdit;
  /** The document once the edit is made. */
  result: JsonObject;
  style: WritingStyle;
}

/**
 * The text with its document at `index` changed to `wanted`, line by line. Each step is read back at its own place.
 * An anchor can carry it to other places too, so the caller compares the whole. Undefined if a step cannot be made.
 */
export function editDocument(original: string, index: number, wanted: JsonObject): string | undefined {
  const style = writingStyleOf(rootOf(original, index), original);
  let [text, document] = [original, documentIn(original, index)!];
  for (const place of editsBetween(document, wanted).map(outermostList)) {
    // An earlier step may have made this one too, through an anchor.
    for (const edit of editsBetween(getField(document, place), getField(wanted, place), place)) {
      const step = makeEdit({ text, index, edit, result: withEdit(document, edit), style });
      if (!step) return undefined;
      [text, document] = step;
    }
  }
  return text;
}

function outermostList({ path }: ValueEdit): ValueEdit['path'] {
  const depth = path.findIndex((step) => typeof step === 'number');
  return depth < 0 ? path : path.slice(0, depth);
}

function rootOf(text: string, index: number): Node | undefined {
  const roots = layoutsOf(text);
  return roots.filter((root) => !isNullNode(root))[index] ?? roots[0];
}

function documentIn(text: string, index: number): JsonObject | undefined {
  const documents = tryReadDocuments(text);
  const document = documents && (documents[index] ?? {});
  return isObject(document) ? document : undefined;
}

function withEdit(document: JsonObject, edit: ValueEdit): JsonObject {
  if (edit.verb !== 'insert') return setField(document, edit);
  const path = edit.path.slice(0, -1);
  const list = getField(document, path) as Json[];
  return setField(document, { path, value: list.toSpliced(edit.path.at(-1) as number, 0, edit.value) });
}

function makeEdit(task: Task): [text: string, document: JsonObject] | undefined {
  const { index, edit, result, style } = task;
  const place = typeof edit.path.at(-1) === 'number' ? edit.path.slice(0, -1) : edit.path;
  // A block of text can swallow the comments below it. One in quotes cannot.
  for (const blocks of [true, false])
    for (const text of waysToEdit({ ...task, style: { ...style, blocks } })) {
      const document = documentIn(text, index);
      if (document && same(getField(document, place), getField(result, place))) return [text, document];
    }
  return undefined;
}

/** It follows the path for as long as the text has an entry of its own, and edits there. The best way comes first. */
function* waysToEdit(task: Task): Generator<string> {
  const { text, index, edit, result, style } = task;
  let holder: unknown = rootOf(text, index);
  if (childrenOf(holder, text).length === 0) return yield fillDocument(task, holder as Node | undefined);
  let quote: Quote | undefined;
  for (const [depth, key] of edit.path.entries()) {
    const siblings = childrenOf(holder, text);
    const inFlow = isFlow(holder);
    if (inFlow && isMap(holder)) quote = text[siblings[0]!.start] === '"' ? '"' : undefined;
    const isLast = depth === edit.path.length - 1;
    const entry = isLast && edit.verb === 'insert' ? undefined : siblings.findLast((each) => each.key === key);
    if (isLast && edit.verb === 'remove') {
      if (entry) yield inFlow ? removeFromFlow(text, siblings, entry) : removeFromBlock(text, siblings, key);
      return;
    }
    const value = getField(result, edit.path.slice(0, depth + 1))!;
    if (!entry)
      return yield inFlow
        ? addToFlow(text, siblings, key, value, style, quote)
        : addToBlock(text, siblings, key, value, style);
    if (isLast || isBlank(value) || childrenOf(entry.node, text).length === 0) {
      if (!isLast && !inFlow && isAlias(entry.node) && isObject(value))
        yield* waysToEdit({ ...task, text: aliasToMerge(text, entry, entry.node.source, style) });
      return yield* waysToReplace(task, entry, value, inFlow, quote);
    }
    holder = entry.node;
  }
}

function* waysToReplace(
  { text, style }: Task,
  entry: Entry,
  value: Json,
  inFlow: boolean,
  quote: Quote | undefined,
): Generator<string> {
  const needsQuotes = quote !== undefined && typeof value === 'string' && !quoteOf(entry.node);
  if (isScalar(entry.node) && (typeof value !== 'object' || value === null) && !needsQuotes)
    yield* overwriteScalar(text, entry.node, value, style, inFlow);
  yield inFlow ? replaceInFlow(text, entry, value, style, quote) : replaceInBlock(text, entry, value, style);
}

/** For a file that has no values yet. They go below its comments, or in place of its `{}`. */
function fillDocument({ text, result, style }: Task, root: Node | undefined): string {
  const lines = writeCollection(result, style);
  const [start = 0, end = 0, afterComments = text.length] = root?.range ?? [];
  if (start === end) {
    const at = afterComments > 0 ? lineEndAt(text, afterComments - 1) + 1 : 0;
    return splice(text, at, at, lines);
  }
  const rest = text.slice(end, lineEndAt(text, end)).trim();
  const before = text.slice(0, start).replace(/(?<=\S)[ \t]+$/, '\n');
  return before + (rest && `${rest}\n`) + lines + text.slice(lineEndAt(text, end) + 1);
}
