import type { MessageShortcut } from '@slack/bolt';
import { unique } from '../../base/collections.js';
import { KedgeError } from '../../base/errors.js';
import { limits } from '../../base/limits.js';
import { isObject, type Json, listAt, textAt } from '../../model/manifest/json.js';
import { asTyped } from './command-text.js';
import { personOf, type SlackParts, type SlackRequest } from './request.js';
import { runCommand } from './run-command.js';

/** Where a message, its blocks, its attachments and the preview of a file keep their words. */
const WORDS = new Set(['text', 'pretext', 'title', 'value', 'preview']);
const PARTS = new Set(['blocks', 'attachments', 'files', 'elements', 'fields', 'text']);

/** The shortcut brings the message with it, so Kedge needs no scope to read the channel. It answers in the thread. */
export async function explainMessage(
  parts: SlackParts,
  request: SlackRequest,
  message: MessageShortcut['message'],
): Promise<void> {
  const person = await personOf(parts, request);
  const text = textOfMessage(message as Json);
  if (!text) throw new KedgeError('usage', 'That message has no text.', { hint: 'Paste the error after /kedge.' });
  const thread = (message.thread_ts as string | undefined) ?? message.ts;
  await runCommand(parts, request, person, ['explain', `--error=${text}`], { thread });
}

export function textOfMessage(message: Json): string {
  const lines = unique(wordsIn(message).map(asTyped)).filter(Boolean);
  // The text for notifications repeats what the blocks say. A log ends with its error.
  const own = lines.filter((line) => !lines.some((other) => other !== line && other.includes(line)));
  return own.join('\n').slice(-limits.commandCharacters);
}

function wordsIn(node: Json): string[] {
  if (Array.isArray(node)) return node.flatMap(wordsIn);
  if (!isObject(node) || node.type === 'actions') return [];
  // A link or a change of style cuts one line into pieces.
  if (/^rich_text_(section|preformatted|quote)$/.test(textAt(node, 'type') ?? ''))
    return [
      listAt(node, 'elements')
        .map((piece) => textAt(piece, 'text') ?? textAt(piece, 'url') ?? '')
        .join(''),
    ];
  return Object.entries(node).flatMap(([key, value]) => {
    if (typeof value === 'string') return WORDS.has(key) ? [value] : [];
    return PARTS.has(key) && value ? wordsIn(value) : [];
  });
}
