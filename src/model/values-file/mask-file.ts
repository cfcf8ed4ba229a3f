import { CST, isAlias, isMap, isScalar, Lexer, type Scalar } from 'yaml';
import { MASK, type TextSpan } from '../credentials/spans.js';
import { getField, setField, step } from '../manifest/fields.js';
import { isObject, type Json, type JsonObject, same, textAt, type Value } from '../manifest/json.js';
import { readWord } from '../manifest/yaml-schema.js';
import { HIDDEN } from '../masking/free-texts.js';
import { childrenOf, isNullNode, layoutsOf, lineEndAt, readDocuments, splice } from './layout.js';
import { withPlainLineEnds } from './line-ends.js';
import type { ValuesPlace } from './locate-values.js';
import { isBlockText } from './scalar-edits.js';

/** What to hide. `kind` is empty for a release's values. */
export interface FileMasks {
  data(kind: string, root: Json): Value;
  comment(text: string): string;
}

type Replacement = [...TextSpan, text: string];

/** The text of a valid file, masked by where each value stands. Every line keeps its number. */
export function maskFile(text: string, place: ValuesPlace, masks: FileMasks): string {
  const documents = readDocuments(text, 'The file');
  const replacements = layoutsOf(text)
    .filter((root) => !isNullNode(root))
    .flatMap((root, index) => {
      const document = documents[index] ?? null;
      return maskNodes(text, root, document, maskDocument(document, index === place.index ? place : undefined, masks));
    });
  let end = text.length;
  return [...replacements, ...maskComments(text, masks)]
    .sort((a, b) => b[0] - a[0])
    .reduce((masked, replacement) => {
      if (replacement[1] > end) return masked;
      end = replacement[0];
      return splice(masked, ...replacement);
    }, text);
}

function maskDocument(document: Json, place: ValuesPlace | undefined, masks: FileMasks): Value {
  if (place?.path.length === 0) return masks.data('', document);
  const masked = masks.data(textAt(document, 'kind') ?? '', document);
  const values = place && getField(document, place.path);
  if (!place || values === undefined || !isObject(masked)) return masked;
  const value =
    typeof values === 'string'
      ? maskFile(withPlainLineEnds(values), { index: 0, path: [] }, masks).replace(
          /\n$/,
          values.endsWith('\n') ? '\n' : '',
        )
      : masks.data('', values);
  return setField(masked as JsonObject, { path: place.path, value });
}

function maskNodes(text: string, root: unknown, document: Value, maskedDocument: Value): Replacement[] {
  const anchors = new Map<string, unknown>();
  const replacements = new Map<Scalar, Replacement>();
  const visit = (node: unknown, value: Value, masked: Value, depth: number): void => {
    // What is secret where an alias puts it is secret at its anchor too.
    if (isAlias(node))
      return depth < 3 && !same(value, masked) ? visit(anchors.get(node.source), value, masked, depth + 1) : undefined;
    const { anchor } = (node ?? {}) as { anchor?: string };
    if (anchor) anchors.set(anchor, node);
    if (isScalar(node)) {
      // A value that a repeated key overrides was not judged by the masker.
      const isRead = [String(node.value), readWord(String(node.value))].some((reading) => reading === value);
      if (!isNullNode(node) && !(isRead && same(value, masked)))
        replacements.set(node, maskScalar(text, node, isRead ? String(masked) : MASK));
      return;
    }
    for (const { key, node: inner } of childrenOf(node, text))
      if (key === '<<' && isMap(node)) visit(inner, value, masked, depth);
      else visit(inner, step(value, key), step(masked, key), depth);
  };
  visit(root, document, maskedDocument, 0);
  return [...replacements.values()];
}

function maskScalar(text: string, node: Scalar, masked: string): Replacement {
  const [from, end] = node.range!;
  const start = isBlockText(node) ? lineEndAt(text, from) + 1 : from;
  const source = text.slice(start, end);
  if (source.includes('\n')) return [start, end, maskLines(source, masked, node.type === 'BLOCK_LITERAL')];
  return [start, end, masked.replaceAll('\n', '\\n')];
}

/** A mask can take the place of several lines. Then only the lines that are still there whole are shown. */
function maskLines(source: string, masked: string, isLiteral: boolean): string {
  const [lines, shown] = [source, masked].map((side) => side.replace(/\n+$/, '').split('\n')) as [string[], string[]];
  const isAligned = isLiteral && lines.length === shown.length;
  const whole = new Set(shown.map((line) => line.trim()));
  const mask = masked === HIDDEN ? HIDDEN : MASK;
  let index = 0;
  return source.replace(/^([ \t]*)(.*)$/gm, (line, indent: string, words: string) => {
    const aligned = shown[index++];
    if (words === '' || (!isAligned && whole.has(words.trim()))) return line;
    return indent + (isAligned ? aligned!.trimStart() : mask);
  });
}

/** Comments in a row are read as one text, since they often hold settings that were switched off. */
function maskComments(text: string, masks: FileMasks): Replacement[] {
  const runs: TextSpan[][] = [];
  let [offset, isText] = [0, false];
  for (const token of new Lexer().lex(text)) {
    const isMarker = !isText && [CST.DOCUMENT, CST.FLOW_END, CST.SCALAR].includes(token);
    if (!isText && token.startsWith('#')) {
      const last = runs.at(-1)?.at(-1);
      const span: TextSpan = [offset + /^#+ ?/.exec(token)![0].length, offset + token.length];
      if (last && /^\n[ \t]*$/.test(text.slice(last[1], offset))) runs.at(-1)!.push(span);
      else runs.push([span]);
    }
    isText = isMarker && token === CST.SCALAR;
    if (!isMarker) offset += token.length;
  }
  return runs.flatMap((spans) => {
    const source = spans.map((span) => text.slice(...span)).join('\n');
    const lines = maskLines(source, masks.comment(source), true).split('\n');
    return spans.map((span, index): Replacement => [...span, lines[index]!]);
  });
}
