import { KedgeError } from '../../base/errors.js';
import { limits } from '../../base/limits.js';
import { findPastedError } from './pasted-error.js';

const ENTITIES: Record<string, string> = { '&amp;': '&', '&lt;': '<', '&gt;': '>' };

// Within brackets, quotes belong to a field path. An unpaired quote is an apostrophe.
const PIECE = /"((?:[^"\\]|\\.)*)"|(?<!\p{L})'([^']*)'|```([^]*?)```|`([^`]*)`|(\[(?:"[^"]*"|[^\]"\s])*\]|\S)/uy;

// A pasted error has quotes of its own, so it runs to the last quote that only plain words follow, or to the end.
const PASTED_ERROR = /(?:^|\s)(?:--|[—–])error(?:\s+|=)(?:(```|["'`])([^]*)\1((?:\s+[\w—–./=-]+)*)\s*$|([^]+))/;

/** The words that the person typed, before Slack's clients and servers dressed them up. */
export function splitCommand(raw: string): string[] {
  if (raw.length > limits.commandCharacters) {
    throw new KedgeError('limit', `That command is longer than the limit of ${limits.commandCharacters} characters.`, {
      hint: 'Paste only the lines that hold the error.',
    });
  }
  const text = asTyped(raw)
    .replace(/^`+([^`]*)`+$/, '$1')
    .replace(/^\/?kedge\s+/, '');
  const bare = findPastedError(text);
  if (bare) return ['explain', ...splitWords(bare.around), `--error=${bare.error}`];
  const pasted = PASTED_ERROR.exec(text);
  if (!pasted) return splitWords(text);
  const [, , quoted, after = '', unquoted] = pasted;
  return [...splitWords(text.slice(0, pasted.index)), `--error=${quoted ?? unquoted}`, ...splitWords(after)];
}

export function asTyped(raw: string): string {
  return raw
    .replace(/<(?:[@#]|!subteam\^)([A-Z\d_]+)(?:\|[^<>]*)?>/g, '$1')
    .replace(
      /<((?:[a-z][a-z\d+.-]*:\/\/|mailto:|tel:)[^<>|\s]*)(?:\|([^<>]*))?>/gi,
      (_link, url: string, label?: string) => label ?? url,
    )
    .replace(/&(amp|lt|gt);/g, (entity) => ENTITIES[entity]!)
    .replace(/[“”„‟]/g, '"')
    .replace(/[‘’‚‛]/g, "'")
    .replace(/[\u200b\u2060\ufeff]/g, '')
    .trim();
}

function splitWords(text: string): string[] {
  const words: string[] = [];
  let word: string | undefined;
  for (let position = 0; position <= text.length;) {
    PIECE.lastIndex = position;
    const piece = PIECE.exec(text);
    position += piece?.[0].length ?? 1;
    if (piece) {
      // A short flag has one dash, whatever a client made of it.
      const dashes = word === undefined && /^[A-Za-z](\s|$)/.test(text.slice(position, position + 2)) ? '-' : '--';
      word = (word ?? '') + textOf(piece, dashes);
    } else if (word !== undefined) {
      words.push(word);
      word = undefined;
    }
  }
  return words;
}

/** A piece without its quotes. Outside quotes, a long dash stands for `dashes`. */
function textOf([, double, single, fenced, code, bare]: RegExpExecArray, dashes: string): string {
  if (double !== undefined) return double.replace(/\\(["\\])/g, '$1');
  return single ?? fenced ?? code ?? bare!.replace(/[—–]/g, dashes);
}
