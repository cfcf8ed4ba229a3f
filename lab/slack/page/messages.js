import { drawBlocks } from './blocks.js';
import { showFile } from './dialogs.js';
import { element } from './dom.js';
import { labels, mrkdwn } from './text.js';

/** The channel from top to bottom: the viewer's own commands, and each message followed by its replies. */
export function inReadingOrder({ messages, commands }) {
  const topLevel = [...commands, ...messages.filter((message) => !message.threadTs)];
  return topLevel
    .sort((one, other) => one.ts.localeCompare(other.ts))
    .flatMap((entry) => [entry, ...messages.filter((message) => message.threadTs === entry.ts)]);
}

export function drawEntry(entry, { act, press }) {
  if (entry.foreign) return drawForeign(entry, act);
  return entry.line ? drawCommand(entry) : drawMessage(entry, press);
}

/** In Slack, the shortcut is in the message's menu. */
function drawForeign({ ts, text }, act) {
  const shortcut = element(
    'button.shortcut',
    { onclick: () => act({ type: 'shortcut', surface: ts }) },
    '⋮ Explain with Kedge',
  );
  const body = element('div.blocks', {}, element('div', {}, mrkdwn(text)));
  return frame('article', 'Pipeline', [element('span.badge', {}, 'APP'), time(ts)], [body, shortcut]);
}

function drawCommand({ user, ts, line }) {
  const name = (labels[user] ?? user).replace('@', '');
  return frame('article.command', name, [time(ts)], element('code', {}, line));
}

function drawMessage({ ts, threadTs, ephemeralTo, version, text, blocks, files }, press) {
  const notes = [
    element('span.badge', {}, 'APP'),
    time(ts),
    version > 0 && element('small', {}, 'edited'),
    ephemeralTo && element('small', {}, 'Only visible to you'),
  ];
  const body =
    blocks.length > 0
      ? drawBlocks(blocks, (button, nth) => press({ surface: ts, version }, button, nth))
      : element('div.blocks', {}, element('div', {}, mrkdwn(text)));
  const selector = `article.bot${threadTs ? '.reply' : ''}${ephemeralTo ? '.ephemeral' : ''}`;
  return Object.assign(frame(selector, 'Kedge', notes, [body, files.map(drawFile)]), { id: ts });
}

function drawFile(file) {
  const size = element('small', {}, `${file.bytes.toLocaleString()} bytes`);
  return element('button.file', { onclick: () => showFile(file) }, element('strong', {}, file.name), size);
}

function frame(selector, name, notes, body) {
  const heading = element('header', {}, element('strong', {}, name), notes);
  return element(
    selector,
    {},
    element('div.avatar', { ariaHidden: 'true' }, name[0].toUpperCase()),
    element('div', {}, heading, body),
  );
}

function time(ts) {
  return element('small', {}, new Date(ts * 1000).toLocaleTimeString([], { hour: '2-digit', minute: '2-digit' }));
}
