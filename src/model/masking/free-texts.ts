import { type TextSpan, spansMatching } from '../credentials/spans.js';
import { type JsonObject, objectAt } from '../manifest/json.js';
import { mapLeaves, maskingWalk, placeAt } from './places.js';
import { isFreeText } from './text-places.js';

export const HIDDEN = '(hidden)';

export const HIDDEN_NOTE =
  'Free text is shown as (hidden), since hideFreeText is set for this environment. To read it, use the CLI.';

/** The letter of an escape such as `\n` is no part of a word. */
const WORD = /\\[nrt]|([\p{L}\p{N}]+)/gu;
/** Fewer words in a row turn up in a message by chance. */
const RUN = 4;
const SHORTEST = 8;
const QUOTED = /(?<rejected>value: \\?)?"(?<secret>[^"\n]*?)(?:\\{0,7}"|$)/dgm;
/** An object as JSON or Go prints it, up to the last brace of its line. */
const DUMP = /\{(?=\\*"|\w{1,100}:)(?<secret>[^\n]*(?=\})|[^\n]*)/dg;
const NAME = /^(?:[a-z\d./:@_-]{0,253}|(?:[A-Z][a-z]+){1,5})$/;

interface Word {
  text: string;
  span: TextSpan;
}

function wordsIn(text: string): Word[] {
  const words: Word[] = [];
  for (const { 1: word, index } of text.matchAll(WORD))
    if (word) words.push({ text: word, span: [index, index + word.length] });
  return words;
}

function phraseOf(words: readonly Word[]): string {
  return words.map(({ text }) => text).join(' ');
}

function addShort(phrases: Set<string>, text: string): void {
  const words = text.length < 200 ? wordsIn(text) : [];
  if (words.length < RUN && phraseOf(words).length >= SHORTEST) phrases.add(phraseOf(words));
}

/** No sentence has it by chance. */
function isRare(word: string): boolean {
  return word.length >= 16 || (word.length >= 6 && /\p{L}\d+\p{L}|\p{L}\d{2}|\d{6}|\d{2}\p{L}{3}/u.test(word));
}

/** A release's free text, so that it is recognised where a message quotes all or a part of it. */
export class FreeTexts {
  private readonly words = new Set<string>();
  /** Runs of words, and values that are shorter than a run. */
  private readonly phrases = new Set<string>();
  /** Short lines, and the values in them. Many are common words, which Kedge's own sentences have too. */
  private readonly settings = new Set<string>();
  private readonly values = new Set<string>();
  /** The words and phrases of names, which are shown in any case. */
  private readonly shown = new Set<string>();
  private readonly names = new Set<string>();

  /** `kind` is empty for a release's values. */
  learn(root: JsonObject, kind: string): void {
    // A schema's descriptions share many phrases with the server's messages.
    if (kind === 'CustomResourceDefinition') return;
    const walk = maskingWalk(kind, true);
    // What controllers say of an object is a message, and a message is shown but for what it quotes.
    const { status, ...stated } = root;
    const { managedFields, ...metadata } = objectAt(root, 'metadata');
    const body = kind === '' ? root : { ...stated, metadata };
    mapLeaves(walk, body, placeAt(walk, [], body), (leaf, { text, key, field, secrecy }) => {
      if (kind !== '') for (const name of [key, field]) this.addName(name);
      // A last-applied annotation is a copy of the object, with all its names and keys.
      if (secrecy === 'secret' && String(leaf).startsWith('{"apiVersion"')) return leaf;
      if (isFreeText(leaf, text)) this.add(String(leaf));
      else if (kind !== '') this.addName(String(leaf));
      return leaf;
    });
  }

  private add(text: string): void {
    const words = wordsIn(text);
    for (const [index, word] of words.entries()) {
      this.words.add(word.text);
      if (index + RUN <= words.length) this.phrases.add(phraseOf(words.slice(index, index + RUN)));
    }
    if (text.length < 200) this.values.add(text);
    addShort(this.phrases, text);
    for (const line of text.split('\n'))
      for (const part of [line, line.slice(line.search(/[=:]/) + 1)]) addShort(this.settings, part);
  }

  private addName(name: string): void {
    if (this.names.has(name)) return;
    this.names.add(name);
    const words = wordsIn(name.slice(0, 300));
    for (const index of words.keys())
      for (let length = 1; length <= RUN; length++) this.shown.add(phraseOf(words.slice(index, index + length)));
  }

  /** Whether it has a word that is known only from free text. */
  sharesWordWith(text: string): boolean {
    return wordsIn(text).some(({ text: word }) => this.words.has(word) && !this.shown.has(word));
  }

  /** Kedge's `own` sentences have quotes and braces of their own. */
  find(text: string, author: 'own' | 'other'): TextSpan[] {
    const words = wordsIn(text);
    const spans: TextSpan[] = [];
    for (const [index, { text: word, span }] of words.entries()) {
      if (isRare(word) && this.words.has(word) && !this.shown.has(word)) spans.push(span);
      for (let length = 1; length <= RUN && index + length <= words.length; length++) {
        const phrase = phraseOf(words.slice(index, index + length));
        const isQuoted = this.phrases.has(phrase) || (author === 'other' && this.settings.has(phrase));
        if (isQuoted && !this.shown.has(phrase)) spans.push([span[0], words[index + length - 1]!.span[1]]);
      }
    }
    return author === 'other' ? spans.concat(this.findQuotations(text)) : spans;
  }

  /** A message can also quote what Kedge never read, such as a manifest in Git. So of all that it quotes, only names stay. */
  private findQuotations(text: string): TextSpan[] {
    const isName = ({ secret = '', rejected }: Record<string, string>): boolean => {
      if (/^\((?:masked|hidden)[^)]*\)$/.test(secret) || this.names.has(secret)) return true;
      return !rejected && !this.values.has(secret) && NAME.test(secret);
    };
    return [...spansMatching(QUOTED, text, (groups) => !isName(groups)), ...spansMatching(DUMP, text)];
  }
}
