import { stripVTControlCharacters } from 'node:util';
import { truncate } from '../../base/words.js';
import type { Masker } from '../../model/masking/masker.js';

const MESSAGE_CHARACTERS = 500;

/** Without colours, control characters and marks that reorder text. Line ends stay. */
export function withoutControls(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/\r\n?/g, '\n')
    .replaceAll('\t', ' ')
    .replace(/(?!\n)[\p{Cc}\p{Cf}]/gu, '');
}

/** A message from the cluster as one bounded line. It is masked before it is cut, since half a secret is not recognised. */
export function quoteMessage(masker: Masker, text: string, characters: number = MESSAGE_CHARACTERS): string {
  const line = masker
    .text(withoutControls(masker.known(text)))
    .replace(/\s+/g, ' ')
    .trim();
  if (line.length <= characters) return line;
  // Wrapped errors end with their cause.
  return `${truncate(line, characters / 2)} ${line.slice(-characters / 2).replace(/^[\udc00-\udfff]/, '')}`;
}
