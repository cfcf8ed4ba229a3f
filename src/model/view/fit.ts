import { truncate } from '../../base/words.js';
import { renderBlockKit } from './block-kit.js';
import { narrowTable } from './narrow-table.js';
import { printable } from './terminal.js';
import { type Block, offersIn, plainText, type Span, spansOf, type SuggestedCommand, type Text } from './view.js';

type Measured = Exclude<Block, { kind: 'table' }>;

/** Of a message's JSON. Slack does not document its limit, and has refused messages from about 11,000 characters. */
export const MESSAGE_CHARACTERS = 10_000;
const FEWEST_CHARACTERS = 2500;

/** Below Slack's 50 blocks, and 3,000 characters a text. */
const MOST = { blocks: 44, text: 2900, buttons: 25, row: 500 };
/** For what stands around the blocks: the text of the notification, and a note that the view was cut. */
export const FRAME_CHARACTERS = 450;
const RICH_BLOCK_CHARACTERS = JSON.stringify({ type: 'rich_text', elements: [] }).length;
/** About what the JSON around a text adds. */
const OVERHEAD = 30;
const BUTTON_ID = 'x'.repeat(36);

/** The size to try once Slack has refused a message as too long. Undefined if no smaller one would be of use. */
export function smallerThan(characters: number): number | undefined {
  return characters > FEWEST_CHARACTERS ? characters / 2 : undefined;
}

/** As much of the view as a message of this size holds, ending where a section does if it can. */
export function fitView(
  view: readonly Block[],
  characters: number = MESSAGE_CHARACTERS,
  mostBlocks: number = MOST.blocks,
): { shown: Block[]; cut: boolean } {
  const printed = view.map(toPrintable);
  const shown: Measured[] = [];
  let room = characters - FRAME_CHARACTERS;
  let slots = mostBlocks;
  for (const block of printed.flatMap((each) => simplify(each, Math.min(MOST.text, characters / 3)))) {
    const isShared = sharesBlock(shown.at(-1), block);
    const size = jsonSizeOf([block]) - (isShared ? RICH_BLOCK_CHARACTERS : 0);
    if (!isShared) slots--;
    if (slots < 0 || size > room)
      return { shown: block.kind === 'heading' ? shown : withoutOpenSection(shown, characters), cut: true };
    room -= size;
    shown.push(block);
  }
  return { shown, cut: printed.some(losesText) };
}

/** All of the view, on as many pages of this size as it takes. A line that is too long for Slack is wrapped. */
export function fitPages(view: readonly Block[], characters: number, mostBlocks: number): Block[][] {
  const pieces = view
    .map(toPrintable)
    .map((block) => (losesText(block) ? wrapped(block) : block))
    .flatMap((block) => simplify(block, MOST.text));
  return chunks(pieces, (piece) => Math.max(jsonSizeOf([piece]), characters / mostBlocks), characters);
}

function wrapped(block: Measured): Measured {
  const texts = block.kind === 'list' ? block.items : 'text' in block ? [block.text] : [];
  // By code point, each of which may count twice.
  const tooLong = new RegExp(`[^\\n]{${MOST.text / 2}}(?=[^\\n])`, 'gu');
  return { kind: 'code', text: texts.map(plainText).join('\n').replace(tooLong, '$&\n') };
}

/** The most that these blocks add to a message's JSON, whether their offers become buttons or commands. */
export function jsonSizeOf(view: readonly Block[]): number {
  const offers = offersIn(view);
  const sizeWith = (ids?: Map<SuggestedCommand, string>): number =>
    JSON.stringify(renderBlockKit(view, ids).blocks).length - 1;
  return Math.max(sizeWith(), offers.length > 0 ? sizeWith(new Map(offers.map((offer) => [offer, BUTTON_ID]))) : 0);
}

/** The longest start of a text that a message of this size holds as code. It ends with a line where it can. */
export function fitText(text: string, characters: number): string {
  const room = characters - FRAME_CHARACTERS - 2 * RICH_BLOCK_CHARACTERS - 200;
  const sizeOf = (part: string): number => JSON.stringify(printable(part)).length;
  let part = text.slice(0, room);
  while (sizeOf(part) > room) part = part.slice(0, Math.floor((part.length * room) / sizeOf(part)));
  if (part.length === text.length) return part;
  const lineEnd = part.lastIndexOf('\n') + 1;
  return lineEnd > part.length / 2 ? part.slice(0, lineEnd) : part.replace(/[\ud800-\udbff]$/, '');
}

/** Neighbouring texts, lists and code share one Slack block, up to the next heading. */
function sharesBlock(previous: Block | undefined, block: Block): boolean {
  return previous !== undefined && isRich(previous) && isRich(block) && block.kind !== 'heading';
}

/** The section that was cut short goes, unless it is the first or fills half the message. */
function withoutOpenSection(shown: Measured[], characters: number): Measured[] {
  const start = shown.findLastIndex(({ kind }) => kind === 'heading');
  if (start <= 0) return shown;
  return jsonSizeOf(shown.slice(start)) > characters / 2 ? shown : shown.slice(0, start);
}

function isRich({ kind }: Block): boolean {
  return kind === 'heading' || kind === 'text' || kind === 'list' || kind === 'code';
}

/** Control characters grow when they are shown, so that comes before measuring. A table becomes code or a list. */
function toPrintable(block: Block): Measured {
  const text = (each: Text): Span[] => spansOf(each).map(printableSpan);
  if (block.kind === 'table') return toPrintable(narrowTable(block));
  if (block.kind === 'offers' || block.kind === 'buttons') return block;
  if (block.kind === 'row') return { ...block, text: truncate(printable(block.text), MOST.row) };
  if (block.kind === 'list') return { ...block, items: block.items.map(text) };
  return block.kind === 'code' ? { ...block, text: printable(block.text) } : { ...block, text: text(block.text) };
}

function printableSpan(span: Span): Span {
  if (typeof span === 'string') return printable(span);
  if ('code' in span) return { code: printable(span.code) };
  return 'strong' in span ? { strong: printable(span.strong) } : span;
}

/** Pieces that each fit Slack's limits. What is empty goes. */
function simplify(block: Measured, pieceCharacters: number): Measured[] {
  switch (block.kind) {
    case 'code':
      return chunks(
        block.text.split('\n').map((line) => truncate(line, MOST.text)),
        (line) => line.length + 1,
        pieceCharacters,
      )
        .map((lines) => ({ ...block, text: lines.join('\n') }))
        .filter(({ text }) => text.trim() !== '');
    case 'list': {
      const items = block.items.filter((item) => plainText(item) !== '').map(shorten);
      return block.numbered && items.length > 0
        ? [{ ...block, items }]
        : chunks(items, (item) => plainText(item).length + OVERHEAD * item.length, pieceCharacters).map((part) => ({
            ...block,
            items: part,
          }));
    }
    case 'offers':
      return chunks(block.offers, () => 1, MOST.buttons).map((offers) => ({ ...block, offers }));
    case 'buttons':
      return block.buttons.length > 0 ? [block] : [];
    case 'row':
      return [block];
    default:
      return plainText(block.text).trim() === ''
        ? []
        : [{ ...block, text: shorten(block.kind === 'text' ? block.text : plainText(block.text)) }];
  }
}

function losesText(block: Measured): boolean {
  const isLong = (text: Text): boolean => plainText(text).length > MOST.text;
  if (block.kind === 'offers' || block.kind === 'buttons') return false;
  if (block.kind === 'list') return block.items.some(isLong);
  return block.kind === 'code' ? block.text.split('\n').some(isLong) : isLong(block.text);
}

function shorten(text: Text): Span[] {
  return plainText(text).length > MOST.text ? [truncate(plainText(text), MOST.text)] : spansOf(text);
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
