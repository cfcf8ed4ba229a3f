import { drawBlocks } from './blocks.js';
import { askToConfirm, syncModal } from './dialogs.js';
import { byId, element, syncChildren } from './dom.js';
import { drawEntry, inReadingOrder } from './messages.js';
import { labels } from './text.js';

const REFRESH_MS = 250;
const STOPPED = 'The stand-in has stopped.';

let user = new URLSearchParams(location.search).get('user') ?? 'U0REQUESTER';

/** Resolves to the answer, if the bot acknowledged. */
async function act(action) {
  byId('notice').textContent = '';
  const { error, ...answer } = await fetch('act', { method: 'POST', body: JSON.stringify({ ...action, user }) }).then(
    (response) => response.json(),
    () => ({ error: STOPPED }),
  );
  if (error) byId('notice').textContent = error;
  return error ? undefined : answer;
}

async function press(where, button, nth) {
  if (button.confirm && !(await askToConfirm({ style: button.style, ...button.confirm }))) return;
  await act({ type: 'click', ...where, label: button.text.text, nth });
}

function draw(state) {
  Object.assign(labels, state.labels);
  syncChildren(byId('people'), state.people, ({ id, name }) =>
    element('button', { value: id, onclick: () => become(id) }, name),
  );
  for (const person of byId('people').children) person.ariaPressed = String(person.value === user);
  byId('pipelines-title').hidden = state.pipelines.length === 0;
  syncChildren(byId('pipelines'), state.pipelines, (label) =>
    element('button', { onclick: () => runPipeline(label) }, label),
  );
  byId('suggestions-title').hidden = state.suggestions.length === 0;
  syncChildren(byId('suggestions'), state.suggestions, ({ label, command }) =>
    element('button', { title: command, onclick: () => suggest(command) }, label),
  );

  const channel = byId('channel');
  const following = channel.scrollHeight - channel.scrollTop - channel.clientHeight < 40;
  const entries = inReadingOrder(state);
  const height = channel.scrollHeight;
  syncChildren(channel, entries, (entry) => drawEntry(entry, { act, press }));
  if (following && channel.scrollHeight !== height) scrollToEnd();

  syncChildren(byId('home'), state.home ? [state.home] : [], ({ id, blocks }) =>
    drawBlocks(blocks, (button, nth) => press({ surface: id, version: 0 }, button, nth)),
  );
  syncModal(state.modal, { act, press });
}

function scrollToEnd() {
  byId('channel').scrollTop = byId('channel').scrollHeight;
}

function become(id) {
  user = id;
  history.replaceState(null, '', `?user=${id}`);
  if (!byId('home').hidden) act({ type: 'home' });
}

function suggest(command) {
  showTab('channel');
  byId('line').value = command.startsWith('/') ? command : `/kedge ${command}`;
  byId('line').focus();
}

function runPipeline(label) {
  showTab('channel');
  scrollToEnd();
  act({ type: 'pipeline', label });
}

function showTab(name) {
  for (const tab of ['channel', 'home']) {
    byId(tab).hidden = tab !== name;
    byId(`${tab}-tab`).ariaSelected = String(tab === name);
  }
  byId('composer').hidden = name !== 'channel';
  if (name === 'home') act({ type: 'home' });
}

async function keepRefreshing() {
  const viewer = user;
  const state = await fetch(`state?user=${encodeURIComponent(viewer)}`)
    .then((response) => response.json())
    .catch(() => undefined);
  setTimeout(keepRefreshing, REFRESH_MS);
  if (!state) byId('notice').textContent = STOPPED;
  else if (byId('notice').textContent === STOPPED) byId('notice').textContent = '';
  if (state && viewer === user) draw(state);
}

byId('channel-tab').onclick = () => showTab('channel');
byId('home-tab').onclick = () => showTab('home');
byId('composer').onsubmit = async (event) => {
  event.preventDefault();
  const input = byId('line');
  const line = input.value.trim();
  if (!line) return;
  input.value = '';
  scrollToEnd();
  if (!(await act({ type: 'command', line }))) input.value ||= line;
};
keepRefreshing();
