import { truncate } from '../../base/words.js';
import { printable } from './terminal.js';
import { type Block, plainText, type Span, spansOf, tableLines, type Text } from './view.js';

type Measured = Exclude<Block, { kind: 'table' }>;

export const MESSAGE_CHARACTERS = 10_000;

/** Below Slack's 50 blocks, 3,000 characters a text, and the 13,000 or so at which it refuses a message. */
const MOST = { blocks: 44, characters: MESSAGE_CHARACTERS, text: 2900, buttons: 25 };
/** What the JSON around a text adds to the message's size. */
const OVERHEAD = 30;

/** As much of the view as one Slack message holds, ending where a section does if it can. */
export function fitView(view: readonly Block[], reservedCharacters: number = 0): { shown: Block[]; cut: boolean } {
  const printed = view.map(toPrintable);
  const blocks = printed.flatMap(simplify);
  const shown: Measured[] = [];
  let room = MOST.characters - reservedCharacters;
  let slots = MOST.blocks;
  for (const block of blocks) {
    const size = sizeOf(block);
    if (!sharesBlock(shown.at(-1), block)) slots--;
    if (slots < 0 || size > room)
      return { shown: block.kind === 'heading' ? shown : withoutOpenSection(shown), cut: true };
    room -= size;
    shown.push(block);
  }
  return { shown, cut: printed.some(losesText) };
}

/** Neighbouring texts, lists and code share one Slack block, up to the next heading. */
function sharesBlock(previous: Block | undefined, block: Block): boolean {
  return previous !== undefined && isRich(previous) && isRich(block) && block.kind !== 'heading';
}

/** The section that was cut short goes, unless it is the first or fills half the message. */
function withoutOpenSection(shown: Measured[]): Measured[] {
  const start = shown.findLastIndex(({ kind }) => kind === 'heading');
  if (start <= 0) return shown;
  const size = shown.slice(start).reduce((sum, each) => sum + sizeOf(each), 0);
  return size > MOST.characters / 2 ? shown : shown.slice(0, start);
}

function isRich({ kind }: Block): boolean {
  return kind !== 'note' && kind !== 'offers';
}

/** Control characters grow when they are shown, so that comes before measuring. A table becomes code. */
function toPrintable(block: Block): Measured {
  const text = (each: Text): Span[] => spansOf(each).map(printableSpan);
  if (block.kind === 'offers') return block;
  if (block.kind === 'list') return { ...block, items: block.items.map(text) };
  if (block.kind === 'table') return { kind: 'code', text: printable(tableLines(block).join('\n')) };
  return block.kind === 'code' ? { ...block, text: printable(block.text) } : { ...block, text: text(block.text) };
}

function printableSpan(span: Span): Span {
  if (typeof span === 'string') return printable(span);
  if ('code' in span) return { code: printable(span.code) };
  return 'strong' in span ? { strong: printable(span.strong) } : span;
}

/** Pieces that each fit Slack's limits. What is empty goes. */
function simplify(block: Measured): Measured[] {
  switch (block.kind) {
    case 'code':
      return chunks(
        block.text.split('\n').map((line) => truncate(line, MOST.text)),
        (line) => line.length + 1,
        MOST.text,
      )
        .map((lines) => ({ ...block, text: lines.join('\n') }))
        .filter(({ text }) => text.trim() !== '');
    case 'list': {
      const items = block.items.filter((item) => plainText(item) !== '').map(shorten);
      return block.numbered && items.length > 0
        ? [{ ...block, items }]
        : chunks(items, textSize, MOST.text).map((part) => ({ ...block, items: part }));
    }
    case 'offers':
      return chunks(block.offers, () => 1, MOST.buttons).map((offers) => ({ ...block, offers }));
    default:
      return plainText(block.text).trim() === ''
        ? []
        : [{ ...block, text: shorten(block.kind === 'text' ? block.text : plainText(block.text)) }];
  }
}

function losesText(block: Measured): boolean {
  const isLong = (text: Text): boolean => plainText(text).length > MOST.text;
  if (block.kind === 'offers') return false;
  if (block.kind === 'list') return block.items.some(isLong);
  return block.kind === 'code' ? block.text.split('\n').some(isLong) : isLong(block.text);
}

function shorten(text: Text): Span[] {
  return plainText(text).length > MOST.text ? [truncate(plainText(text), MOST.text)] : spansOf(text);
}

function textSize(text: Text): number {
  return plainText(text).length + OVERHEAD * spansOf(text).length;
}

function sizeOf(block: Measured): number {
  if (block.kind === 'offers') return block.offers.reduce((sum, { label }) => sum + label.length + 3 * OVERHEAD, 0);
  return block.kind === 'list'
    ? block.items.reduce<number>((sum, item) => sum + textSize(item), 0)
    : textSize(block.text);
}

function chunks<Item>(items: readonly Item[], size: (item: Item) => number, most: number): Item[][] {
  const parts: Item[][] = [];
  let used = Infinity;
  for (const item of items) {
    if (used + size(item) > most) {
      parts.push([]);
      used = 0;
    }
    parts.at(-1)!.push(item);
    used += size(item);
  }
  return parts;
}
