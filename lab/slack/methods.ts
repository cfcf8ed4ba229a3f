import { z } from 'zod';
import { parseOrRefuse, Refusal } from './refusal.js';
import type { State } from './state.js';
import { type Message, parseContent } from './timeline.js';
import { wireMessage, wireView } from './wire.js';
import { type Channel, ids, type User, type Workspace } from './workspace.js';

export type Arguments = Record<string, unknown>;

export interface Method {
  scope?: string;
  /** Takes the app-level token in place of the bot's. */
  appLevel?: boolean;
  call(state: State, args: Arguments): object;
}

export const methods: Record<string, Method> = {
  'auth.test': {
    call: ({ url }) => ({ url, team: 'Lab', team_id: ids.team, user: 'kedge', user_id: ids.botUser, bot_id: ids.bot }),
  },
  'apps.connections.open': { appLevel: true, call: ({ url }) => ({ url: `${url.replace('http', 'ws')}/socket` }) },

  'chat.postMessage': {
    scope: 'chat:write',
    call({ workspace, timeline }, args) {
      const [target, threadTs] = [required(args, 'channel'), optional(args, 'thread_ts')];
      const channel = workspace.users.has(target)
        ? directChannel(workspace, target)
        : unrestricted(
            workspace,
            writableChannel(workspace, target, workspace.scopes.has('chat:write.public')),
            threadTs,
          );
      const message = timeline.post({ channel, threadTs }, parseContent(args));
      return { channel, ts: message.ts, message: wireMessage(message) };
    },
  },
  'chat.postEphemeral': {
    scope: 'chat:write',
    call({ workspace, timeline }, args) {
      const channel = writableChannel(workspace, required(args, 'channel'));
      const user = required(args, 'user');
      if (userOf(workspace, user).deleted) throw new Refusal('user_not_in_channel', `${user} is deactivated`);
      const place = { channel, ephemeralTo: user, threadTs: optional(args, 'thread_ts') };
      return { message_ts: timeline.post(place, parseContent(args)).ts };
    },
  },
  'chat.update': {
    scope: 'chat:write',
    call({ workspace, timeline }, args) {
      const channel = required(args, 'channel');
      if (channelOf(workspace, channel).is_archived) throw new Refusal('is_inactive', `${channel} is archived`);
      const message = timeline.find(channel, required(args, 'ts'), 'message_not_found');
      if (message.foreign) throw new Refusal('cant_update_message', 'the message is not the bot’s');
      if (Date.now() - Number(message.ts) * 1000 >= workspace.settings.editWindowMs)
        throw new Refusal('edit_window_closed', 'the workspace allows no edit of a message this old');
      timeline.edit(message, parseContent(args, 4000));
      return { channel, ts: message.ts, text: message.text, message: wireMessage(message) };
    },
  },
  'chat.getPermalink': {
    call({ url, timeline }, args) {
      const { channel, ts } = timeline.find(
        required(args, 'channel'),
        required(args, 'message_ts'),
        'message_not_found',
      );
      return { channel, permalink: `${url}/#${ts}` };
    },
  },

  'users.info': {
    scope: 'users:read',
    call({ workspace }, args) {
      const id = required(args, 'user');
      const user = userOf(workspace, id);
      const flags = { deleted: false, is_bot: false, is_restricted: false, is_ultra_restricted: false };
      const profile = { display_name: user.name, real_name: user.name };
      return { user: { id, ...flags, ...user, real_name: user.name, tz: 'UTC', profile } };
    },
  },
  'usergroups.users.list': {
    scope: 'usergroups:read',
    call({ workspace }, args) {
      const id = required(args, 'usergroup');
      const group = workspace.groups.get(id);
      if (!group) throw new Refusal('no_such_subteam', `there is no user group ${id}`);
      return { users: group.users };
    },
  },

  'conversations.info': {
    call({ workspace }, args) {
      const id = required(args, 'channel');
      const channel = channelOf(workspace, id);
      requireScope(workspace, channel.is_private ? 'groups:read' : 'channels:read');
      return { channel: { id, is_channel: true, is_private: false, is_archived: false, ...channel } };
    },
  },
  'conversations.history': {
    scope: 'channels:history',
    call({ workspace, timeline }, args) {
      const messages = timeline.history(joinedChannel(workspace, required(args, 'channel')));
      return page(messages.filter((message) => !message.threadTs).reverse(), args);
    },
  },
  'conversations.replies': {
    scope: 'channels:history',
    call({ workspace, timeline }, args) {
      const channel = joinedChannel(workspace, required(args, 'channel'));
      const parent = timeline.find(channel, required(args, 'ts'), 'thread_not_found');
      return page([parent, ...timeline.history(channel).filter((message) => message.threadTs === parent.ts)], args);
    },
  },

  'files.getUploadURLExternal': {
    scope: 'files:write',
    call({ url, uploads, workspace }, args) {
      if (!workspace.settings.uploads) throw new Refusal('file_uploads_disabled', 'an admin has turned uploads off');
      const { length } = parseOrRefuse(z.object({ length: z.coerce.number().int().min(1) }), args, 'invalid_arguments');
      const id = uploads.reserve(required(args, 'filename'), length);
      return { file_id: id, upload_url: `${url}/upload/${id}` };
    },
  },
  'files.completeUploadExternal': {
    scope: 'files:write',
    call({ workspace, timeline, uploads }, args) {
      const listed = z.array(z.object({ id: z.string(), title: z.string().optional() })).min(1);
      const target = optional(args, 'channel_id');
      const channel = target && joinedChannel(workspace, target);
      const comment = optional(args, 'initial_comment');
      const content = comment || args.blocks ? parseContent({ text: comment, blocks: args.blocks }) : undefined;
      const files = parseOrRefuse(listed, args.files, 'invalid_arguments').map(({ id, title }) =>
        uploads.complete(id, title),
      );
      if (channel) {
        timeline.post({ channel, threadTs: optional(args, 'thread_ts') }, content ?? { text: '', blocks: [] }, files);
      }
      return { files: files.map(({ id, name, title }) => ({ id, name, title })) };
    },
  },

  'views.open': {
    call: ({ views, grants }, args) => ({
      view: wireView(views.open(grants.redeemTrigger(required(args, 'trigger_id')), args.view)),
    }),
  },
  'views.update': {
    call: ({ views }, args) => ({ view: wireView(views.update(required(args, 'view_id'), args.view)) }),
  },
  'views.publish': {
    call({ workspace, views }, args) {
      const user = required(args, 'user_id');
      userOf(workspace, user);
      return { view: wireView(views.publish(user, args.view)) };
    },
  },
};

export function requireScope({ scopes }: Workspace, needed: string): void {
  if (scopes.has(needed)) return;
  throw new Refusal('missing_scope', `the bot lacks ${needed}`, { needed, provided: [...scopes].join(',') });
}

function optional(args: Arguments, name: string): string | undefined {
  const value = args[name];
  return typeof value === 'string' && value !== '' ? value : undefined;
}

function required(args: Arguments, name: string): string {
  const value = optional(args, name);
  if (!value) throw new Refusal('invalid_arguments', `missing required field: ${name}`);
  return value;
}

function userOf({ users }: Workspace, id: string): User {
  const user = users.get(id);
  if (!user) throw new Refusal('user_not_found', `there is no user ${id}`);
  return user;
}

/** A private channel does not exist for a bot outside it. */
function channelOf({ channels }: Workspace, id: string): Channel {
  const channel = channels.get(id);
  if (!channel || (channel.is_private && !channel.is_member)) {
    throw new Refusal('channel_not_found', `the bot can see no channel ${id}`);
  }
  return channel;
}

function joinedChannel(workspace: Workspace, id: string): string {
  if (!channelOf(workspace, id).is_member) throw new Refusal('not_in_channel', `the bot is not in ${id}`);
  return id;
}

function writableChannel(workspace: Workspace, id: string, withoutJoining: boolean = false): string {
  if (channelOf(workspace, id).is_archived) throw new Refusal('is_archived', `${id} is archived`);
  return withoutJoining ? id : joinedChannel(workspace, id);
}

/** Some restrictions are only on replies, and one only on what is not a reply. */
function unrestricted(workspace: Workspace, id: string, threadTs: string | undefined): string {
  const { restriction } = channelOf(workspace, id);
  const spares = threadTs ? /thread_only/ : /non_threadable|thread_locked/;
  if (restriction && !spares.test(restriction)) throw new Refusal(restriction, `posting in ${id} is restricted`);
  return id;
}

function directChannel({ settings }: Workspace, user: string): string {
  if (!settings.messagesTab) throw new Refusal('messages_tab_disabled', 'the app’s Messages tab is off');
  return `D${user.slice(1)}`;
}

function page(messages: readonly Message[], args: Arguments): object {
  const matching = messages.filter((message) => message.ts > (optional(args, 'oldest') ?? ''));
  const start = Number(args.cursor ?? 0);
  const end = start + Number(args.limit ?? 100);
  const withMetadata = String(args.include_all_metadata) === 'true';
  return {
    messages: matching
      .slice(start, end)
      .map((each) => wireMessage(withMetadata ? each : { ...each, metadata: undefined })),
    has_more: end < matching.length,
    response_metadata: { next_cursor: end < matching.length ? String(end) : '' },
  };
}
