import type { types } from '@slack/bolt';
import { commandLine, truncate } from '../../base/words.js';
import { printable } from './terminal.js';
import {
  type Block,
  type SuggestedCommand,
  plainText,
  type Span,
  spansOf,
  tableLines,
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

export function button(label: string, action: string, id: string, style?: 'primary' | 'danger'): types.Button {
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
  for (const block of view) {
    if (block.kind === 'heading')
      addRich(section([block.tone ? `${MARKS[block.tone]} ` : '', { strong: plainText(block.text) }]), true);
    else if (block.kind === 'text') addRich(section(block.text));
    else if (block.kind === 'list')
      addRich({
        type: 'rich_text_list',
        style: block.numbered ? 'ordered' : 'bullet',
        elements: block.items.map(section),
      });
    else if (block.kind === 'code') addCode(block.text);
    else if (block.kind === 'table') addCode(tableLines(block).join('\n'));
    else if (block.kind === 'note') blocks.push({ type: 'context', elements: [plain(plainText(block.text))] });
    else if (block.offers.every((offer) => buttonIds.has(offer))) {
      const elements = block.offers.map((offer, index) =>
        button(offer.label, `offer:${index}`, buttonIds.get(offer)!, offer.primary ? 'primary' : undefined),
      );
      blocks.push({ type: 'actions', elements });
    } else addCode(truncate(block.offers.map(({ command }) => commandLine(['/kedge', ...command])).join('\n'), 600));
  }
  return { text: notificationText(view), blocks };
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
