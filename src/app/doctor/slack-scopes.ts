/** Every bot scope in the app manifests of deploy/slack, and what it is for. */
export const botScopes = {
  commands: 'the /kedge command',
  'chat:write': 'answers and plans',
  'files:write': 'output too long for a message',
  'users:read': 'telling members from guests and bots',
  'usergroups:read': 'user groups in the config',
  'channels:read': 'checking public channels',
  'groups:read': 'checking private channels',
} as const;

export type BotScope = keyof typeof botScopes;

/** The bot does not work without these. The others matter once the config names a group or a channel. */
export const essentialScopes: readonly BotScope[] = ['commands', 'chat:write', 'files:write', 'users:read'];
