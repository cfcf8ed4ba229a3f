import type { types } from '@slack/bolt';
import { commandLine, truncate } from '../../base/words.js';
import { narrowTable } from './narrow-table.js';
import { printable } from './terminal.js';
import {
  type Block,
  type Button,
  plainText,
  type Span,
  spansOf,
  type SuggestedCommand,
  type Text,
  type Tone,
} from './view.js';

export interface SlackContent {
  text: string;
  blocks: types.KnownBlock[];
}

const MARKS: Record<Tone, string> = { good: '✅', info: '🔹', warning: '⚠️', critical: '🔴' };

export function plain(text: string): types.PlainTextElement {
  return { type: 'plain_text', text: printable(text), emoji: false };
}

function button({ label, action, id, style }: Button): types.Button {
  return { type: 'button', text: plain(truncate(label, 75)), action_id: action, value: id, ...(style && { style }) };
}

/**
 * Rich text and plain text only. Neither has any syntax, so no text from a person or a cluster can
 * become a mention, a link or markup. A suggestion without an id in `buttonIds` is shown as a command.
 */
export function renderBlockKit(
  view: readonly Block[],
  buttonIds: ReadonlyMap<SuggestedCommand, string> = new Map(),
): SlackContent {
  const blocks: types.KnownBlock[] = [];
  const addRich = (element: types.RichTextBlockElement, apart: boolean = false): void => {
    const last = blocks.at(-1);
    if (last?.type === 'rich_text' && !apart) last.elements.push(element);
    else blocks.push({ type: 'rich_text', elements: [element] });
  };
  const addCode = (text: string): void =>
    addRich({ type: 'rich_text_preformatted', elements: [{ type: 'text', text: printable(text) }] });
  const offered = (offer: SuggestedCommand, index: number = 0): types.Button =>
    button({
      label: offer.label,
      action: `offer:${index}`,
      id: buttonIds.get(offer)!,
      style: offer.primary ? 'primary' : undefined,
    });
  const typed = (offers: SuggestedCommand[]): string =>
    truncate(offers.map(({ command }) => commandLine(['/kedge', ...command])).join('\n'), 600);
  for (const block of view.map((each) => (each.kind === 'table' ? narrowTable(each) : each))) {
    switch (block.kind) {
      case 'heading':
        addRich(section([markOf(block.tone), { strong: plainText(block.text) }]), true);
        break;
      case 'text':
        addRich(section(block.text));
        break;
      case 'list':
        addRich({
          type: 'rich_text_list',
          style: block.numbered ? 'ordered' : 'bullet',
          elements: block.items.map(section),
        });
        break;
      case 'code':
        addCode(block.text);
        break;
      case 'note':
        blocks.push({ type: 'context', elements: [plain(plainText(block.text))] });
        break;
      case 'offers':
        if (block.offers.every((offer) => buttonIds.has(offer)))
          blocks.push({ type: 'actions', elements: block.offers.map(offered) });
        else addCode(typed(block.offers));
        break;
      case 'row': {
        const text = `${markOf(block.tone)}${block.text}`;
        blocks.push(
          buttonIds.has(block.offer)
            ? { type: 'section', text: plain(text), accessory: offered(block.offer) }
            : { type: 'section', text: plain(`${text}\n${typed([block.offer])}`) },
        );
        break;
      }
      case 'buttons':
        if (block.buttons.length > 0) blocks.push({ type: 'actions', elements: block.buttons.map(button) });
    }
  }
  return { text: notificationText(view), blocks };
}

function markOf(tone: Tone | undefined): string {
  return tone ? `${MARKS[tone]} ` : '';
}

function section(text: Text): types.RichTextSection {
  return {
    type: 'rich_text_section',
    elements: spansOf(text)
      .filter((span) => plainText(span) !== '')
      .map(inline),
  };
}

function inline(span: Span): types.RichTextElement {
  if (typeof span === 'string') return { type: 'text', text: printable(span) };
  if ('code' in span) return { type: 'text', text: printable(span.code), style: { code: true } };
  if ('strong' in span) return { type: 'text', text: printable(span.strong), style: { bold: true } };
  if ('link' in span) return { type: 'link', url: span.link, text: printable(span.text) };
  if ('channel' in span) return { type: 'channel', channel_id: span.channel };
  if (/^S[A-Z\d]+$/.test(span.user)) return { type: 'usergroup', usergroup_id: span.user };
  return /^[UW][A-Z\d]+$/.test(span.user) ? { type: 'user', user_id: span.user } : inline(span.name);
}

/** A message's `text` is always read as mrkdwn, which has no escape for most of its syntax, so all of that is left out. */
function notificationText(view: readonly Block[]): string {
  const first = view.find((block) => block.kind === 'heading' || block.kind === 'text');
  const words = first && 'text' in first ? plainText(first.text) : '';
  return truncate(words.replace(/:\/\/|[^\p{L}\p{N}.,;:/()=-]+/gu, ' ').trim(), 200) || 'Kedge';
}
