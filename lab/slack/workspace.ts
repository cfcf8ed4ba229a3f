export const ids = {
  team: 'T0LAB',
  otherTeam: 'T0OTHER',
  app: 'A0KEDGE',
  bot: 'B0KEDGE',
  botUser: 'U0KEDGE',
  requester: 'U0REQUESTER',
  approver: 'U0APPROVER',
  approver2: 'U0APPROVER2',
  bystander: 'U0BYSTANDER',
  guest: 'U0GUEST',
  gone: 'U0GONE',
  robot: 'U0ROBOT',
  outsider: 'U0OUTSIDER',
  oncall: 'S0ONCALL',
  ops: 'C0OPS',
  other: 'C0OTHER',
  noBot: 'C0NOBOT',
} as const;

export const credentials = {
  botToken: 'xoxb-stand-in',
  appToken: 'xapp-stand-in',
  signingSecret: 'stand-in-signing-secret',
} as const;

/** In the words of `users.info`. */
export interface User {
  name: string;
  team_id: string;
  deleted?: boolean;
  is_bot?: boolean;
  is_restricted?: boolean;
  is_ultra_restricted?: boolean;
}

export interface Group {
  handle: string;
  users: string[];
}

/** In the words of `conversations.info`: `is_member` is about the bot. */
export interface Channel {
  name: string;
  is_member: boolean;
  is_private?: boolean;
  is_archived?: boolean;
  is_ext_shared?: boolean;
  /** What every post there is refused with. */
  restriction?: `restricted_action${'' | '_read_only_channel' | '_thread_only_channel' | '_non_threadable_channel' | '_thread_locked'}`;
}

/** Who and what exists, and what the bot may do. Read on every call, so a change counts at once. */
export class Workspace {
  readonly users = new Map<string, User>([
    [ids.requester, { name: 'requester', team_id: ids.team }],
    [ids.approver, { name: 'approver', team_id: ids.team }],
    [ids.approver2, { name: 'approver2', team_id: ids.team }],
    [ids.bystander, { name: 'bystander', team_id: ids.team }],
    [ids.guest, { name: 'guest', team_id: ids.team, is_restricted: true }],
    [ids.gone, { name: 'gone', team_id: ids.team, deleted: true }],
    [ids.robot, { name: 'robot', team_id: ids.team, is_bot: true }],
    [ids.outsider, { name: 'outsider', team_id: ids.otherTeam }],
    [ids.botUser, { name: 'kedge', team_id: ids.team, is_bot: true }],
  ]);

  readonly groups = new Map<string, Group>([[ids.oncall, { handle: 'oncall', users: [ids.approver, ids.approver2] }]]);

  readonly channels = new Map<string, Channel>([
    [ids.ops, { name: 'ops', is_member: true }],
    [ids.other, { name: 'other', is_member: true }],
    [ids.noBot, { name: 'no-bot', is_member: false }],
  ]);

  readonly scopes = new Set([
    'commands',
    'chat:write',
    'users:read',
    'usergroups:read',
    'channels:read',
    'groups:read',
    'channels:history',
    'files:write',
  ]);

  /** What an admin, or the app's manifest, has set. */
  readonly settings = { uploads: true, editWindowMs: Infinity, messagesTab: true };

  /** A user, group or channel as Slack shows it: `@approver`, `@oncall`, `#ops`. */
  label(id: string): string {
    if (id.startsWith('C')) return `#${this.channels.get(id)?.name ?? id}`;
    return `@${this.users.get(id)?.name ?? this.groups.get(id)?.handle ?? id}`;
  }
}
