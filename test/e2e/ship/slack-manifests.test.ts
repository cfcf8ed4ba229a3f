import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { methods } from '../../../lab/slack/methods.js';
import { projectRoot } from '../../../lab/tools.js';
import { botScopes } from '../../../src/app/doctor/slack-scopes.js';

const read = (path) => readFileSync(join(projectRoot, path), 'utf8');
const [socket, http] = ['socket-mode', 'http'].map((mode) => parse(read(`deploy/slack/${mode}.yaml`)));
const source = readdirSync(join(projectRoot, 'src'), { recursive: true })
  .filter((file) => file.endsWith('.ts'))
  .map((file) => read(join('src', file)).replace(/\s+(?=\.)/g, ''))
  .join('\n');

it('asks for the scopes that doctor checks', () => {
  expect(socket.oauth_config.scopes).toEqual({ bot: Object.keys(botScopes) });
});

it('asks for no scope but those of the methods that Kedge calls', () => {
  // History is read only where an app happens to have the scope.
  const special = {
    'conversations.history': [],
    'files.uploadV2': ['files:write'],
    'conversations.info': ['channels:read', 'groups:read'],
  };
  const called = [...source.matchAll(/\bclient\.([a-z]+\.[\w.]+)\(/g)].map(([, method]) => method);
  const needed = called.flatMap((method) => special[method] ?? methods[method]?.scope ?? []);
  expect(new Set(['commands', ...needed])).toEqual(new Set(Object.keys(botScopes)));
});

it('subscribes to each event that Kedge listens for', () => {
  const heard = [...source.matchAll(/\bapp\.event\('(\w+)'/g)].map(([, event]) => event);
  expect(socket.settings.event_subscriptions.bot_events).toEqual(expect.arrayContaining(heard));
});

it('declares each shortcut that Kedge listens for', () => {
  const heard = [...source.matchAll(/'message_action', callback_id: '(\w+)'/g)].map(([, id]) => id);
  expect(socket.features.shortcuts.map(({ callback_id }) => callback_id)).toEqual(heard);
});

it('differs between the modes only in how Slack reaches the bot', () => {
  const url = 'https://kedge.example.com/slack/events';
  const expected = structuredClone(socket);
  expected.features.slash_commands[0].url = url;
  expected.settings.event_subscriptions.request_url = url;
  expected.settings.interactivity.request_url = url;
  expected.settings.interactivity.message_menu_options_url = url;
  expected.settings.socket_mode_enabled = !socket.settings.socket_mode_enabled;
  expect(http).toEqual(expected);
  expect(socket.settings.socket_mode_enabled).toBe(true);
});
