import { findCredentials } from '../credentials/find-credentials.js';
import { replaceSpans } from '../credentials/spans.js';
import { getField } from '../manifest/fields.js';
import { isObject } from '../manifest/json.js';
import { keptLines } from '../manifest/line-diff.js';
import { writeHunks } from '../manifest/unified-diff.js';
import { HIDDEN } from '../masking/free-texts.js';
import { MASK, type Masker } from '../masking/masker.js';
import { readDocuments } from './layout.js';
import { linesIn, withPlainLineEnds } from './line-ends.js';
import type { ValuesPlace } from './locate-values.js';
import { type FileMasks, maskFile } from './mask-file.js';

const CONTEXT_LINES = 3;

export interface FileDiff {
  /** Unified hunks, masked for the masker's reader. */
  hunks: string;
  /** The numbers of the new lines that hold a secret. */
  secretLines: number[];
}

/** The diff of an edit. The masker learns the file's values, since the file may hold secrets that no release was given. */
export function diffValuesFile(before: string, after: string, place: ValuesPlace, masker: Masker): FileDiff {
  const texts = [before, after].map(withPlainLineEnds) as [string, string];
  for (const text of texts) learnFile(text, place, masker);
  const withoutSecrets = (text: string): string =>
    masker.typed(replaceSpans(text, findCredentials(text, 'content'), MASK));
  const secrets: FileMasks = {
    data: (kind, root) => masker.withoutSecrets(kind, [], root, root),
    comment: withoutSecrets,
  };
  const shown: FileMasks = {
    data: (kind, root) => masker.value(kind, [], root, root),
    comment: masker.hidesFreeText ? () => HIDDEN : withoutSecrets,
  };
  // A known secret can stand in a key too.
  const mask = (text: string, masks: FileMasks): string[] =>
    linesIn(maskFile(text, place, masks)).map((line) => masker.known(line));

  const [old, fresh] = texts.map(linesIn) as [string[], string[]];
  const kept = keptLines(old, fresh);
  const unchanged = new Set(kept.map(([, index]) => index));
  return {
    hunks: writeHunks(mask(texts[0], shown), mask(texts[1], shown), kept, CONTEXT_LINES),
    secretLines: mask(texts[1], secrets).flatMap((line, index) =>
      unchanged.has(index) || line === fresh[index] ? [] : index + 1,
    ),
  };
}

function learnFile(text: string, { index, path }: ValuesPlace, masker: Masker): void {
  const documents = readDocuments(text, 'The file');
  const held = getField(documents[index], path);
  masker.learnValues(...(typeof held === 'string' ? readDocuments(held, 'The file') : [held]).filter(isObject));
  masker.learnObjects(documents.filter((_, at) => at !== index).filter(isObject));
}
