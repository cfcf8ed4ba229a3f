// What the browser calls: the page's files, its state, and a person's actions.
import { readFile } from 'node:fs/promises';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';
import { z } from 'zod';
import type { Interactions } from './interactions.js';
import { sendJson } from './send.js';
import type { State } from './state.js';
import { ids } from './workspace.js';

const ASSET_TYPES: Record<string, string> = {
  'index.html': 'text/html',
  'style.css': 'text/css',
  'app.js': 'text/javascript',
  'blocks.js': 'text/javascript',
  'dialogs.js': 'text/javascript',
  'dom.js': 'text/javascript',
  'inputs.js': 'text/javascript',
  'messages.js': 'text/javascript',
  'text.js': 'text/javascript',
};

const user = z.string();
const action = z.discriminatedUnion('type', [
  z.object({ type: z.literal('command'), user, line: z.string() }),
  z.object({ type: z.literal('click'), user, surface: z.string(), version: z.int(), label: z.string(), nth: z.int() }),
  z.object({ type: z.literal('submit'), user, surface: z.string(), values: z.record(z.string(), z.array(z.string())) }),
  z.object({ type: z.literal('search'), user, surface: z.string(), name: z.string(), text: z.string() }),
  z.object({ type: z.literal('shortcut'), user, surface: z.string() }),
  z.object({ type: z.literal('close'), user, surface: z.string() }),
  z.object({ type: z.literal('home'), user }),
  z.object({ type: z.literal('pipeline'), user, label: z.string() }),
]);

export async function servePage(
  state: State,
  interactions: Interactions,
  url: URL,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const name = url.pathname.slice(1) || 'index.html';
  const viewer = url.searchParams.get('user') ?? ids.requester;
  response.setHeader('content-security-policy', "default-src 'self'; img-src data:; frame-ancestors 'none'");
  response.setHeader('x-content-type-options', 'nosniff');
  response.setHeader('cache-control', 'no-store');
  const sendText = (type: string, body: string | Buffer): void =>
    void response.writeHead(200, { 'content-type': `${type}; charset=utf-8` }).end(body);

  if (name === 'act' && request.method === 'POST') {
    try {
      const result = await act(state, interactions, action.parse(await json(request)));
      return sendJson(response, 200, Array.isArray(result) ? { options: result } : {});
    } catch (error) {
      return sendJson(response, 400, { error: (error as Error).message });
    }
  }
  if (name === 'state') return sendJson(response, 200, seenBy(state, viewer));
  if (Object.hasOwn(ASSET_TYPES, name)) {
    return sendText(ASSET_TYPES[name]!, await readFile(new URL(`page/${name}`, import.meta.url)));
  }
  const file = state.timeline.messages.flatMap((message) => message.files).find(({ id }) => name === `files/${id}`);
  return file ? sendText('text/plain', file.content) : sendJson(response, 404, { error: 'Not found' });
}

function seenBy({ workspace, timeline, views, commands, suggestions, pipelines }: State, viewer: string): object {
  const known = [...workspace.users.keys(), ...workspace.groups.keys(), ...workspace.channels.keys()];
  return {
    people: [...workspace.users].filter(([id]) => id !== ids.botUser).map(([id, { name }]) => ({ id, name })),
    labels: Object.fromEntries(known.map((id) => [id, workspace.label(id)])),
    suggestions,
    pipelines: [...pipelines.keys()],
    commands: commands.filter((command) => command.channel === ids.ops && command.user === viewer),
    messages: timeline.messages
      .filter(
        (message) => message.channel === ids.ops && !message.deleted && (message.ephemeralTo ?? viewer) === viewer,
      )
      .map(({ edits, files, ...message }) => ({
        ...message,
        version: edits.length,
        files: files.map(({ content, ...file }) => ({ ...file, bytes: Buffer.byteLength(content) })),
      })),
    modal: views.modals.findLast((modal) => modal.user === viewer),
    home: views.homes.get(viewer),
  };
}

async function act(
  { timeline, views, pipelines }: State,
  interactions: Interactions,
  asked: z.infer<typeof action>,
): Promise<unknown> {
  const { user } = asked;
  if (asked.type === 'home') return interactions.openHome(user);
  if (asked.type === 'pipeline') return pipelines.get(asked.label)?.();
  if (asked.type === 'command') {
    if (!/^\/kedge(\s|$)/.test(asked.line)) throw new Error('Only /kedge works here. Try /kedge help.');
    return interactions.command(asked.line, { user });
  }
  const view = [...views.modals, ...views.homes.values()].find(({ id }) => id === asked.surface);
  if (asked.type === 'close') return views.close(asked.surface);
  if (asked.type === 'submit' || asked.type === 'search') {
    if (!view) throw new Error('This dialog is no longer open.');
    return asked.type === 'submit'
      ? interactions.submit(view, asked.values, { user })
      : interactions.search(view, asked.name, asked.text, { user });
  }
  const message = timeline.messages.find(({ ts }) => ts === asked.surface);
  if (asked.type === 'shortcut') return message && interactions.shortcut(message, 'explain', { user });
  // The button pressed is the one that was on screen, even if the bot has edited the message since.
  const surface = view ?? message?.edits[asked.version] ?? message;
  if (!surface) throw new Error('This button is no longer there.');
  return interactions.click(surface, asked.label, { user, nth: asked.nth });
}
