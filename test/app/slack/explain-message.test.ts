import { expect, it } from 'vitest';
import { textOfMessage } from '../../../src/app/slack/explain-message.js';

const error = 'Error: cannot patch "web" & more at a.example';
const sent = 'Error: cannot patch "web" &amp; more at <http://a.example|a.example>';
const pieces = [
  { type: 'text', text: 'Error: cannot patch "web" & more at ' },
  { type: 'link', url: 'http://a.example', text: 'a.example' },
];
const button = { type: 'actions', elements: [{ type: 'button', value: 'x', text: { text: 'Retry' } }] };

it.each([
  ['its text', { text: sent }],
  [
    'a section, beside a button',
    { text: 'Error', blocks: [{ type: 'section', text: { type: 'mrkdwn', text: sent } }, button] },
  ],
  [
    'rich text, which its text repeats',
    { text: sent, blocks: [{ type: 'rich_text', elements: [{ type: 'rich_text_preformatted', elements: pieces }] }] },
  ],
  ['a field of an attachment', { text: '', attachments: [{ color: 'danger', fields: [{ value: sent }] }] }],
  ['the preview of a file', { user: 'U1', files: [{ name: 'log.txt', preview: error }] }],
])('reads the error of a message from %s', (_where, message) => {
  expect(textOfMessage(message)).toBe(error);
});

it('keeps the end of a long log', () => {
  expect(textOfMessage({ text: `${'pulling\n'.repeat(4000)}${sent}` }).endsWith(error)).toBe(true);
});
