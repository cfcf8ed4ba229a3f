import type { webApi } from '@slack/bolt';
import pLimit from 'p-limit';
import { pino } from 'pino';
import { unique } from '../../base/collections.js';
import { attempt, KedgeError, messageOf } from '../../base/errors.js';
import { count, listOf } from '../../base/words.js';
import type { Config } from '../../platform/config/config.js';
import { createClient } from '../../platform/slack-api/api.js';
import { Directory } from '../../platform/slack-api/directory.js';
import { isGroup } from '../../platform/slack-api/ids.js';
import { slackRefusal } from '../../platform/slack-api/refusals.js';
import { readServeSettings } from '../server/settings.js';
import { checking, failed, ok, type SetupCheck, unchecked, warning } from './check.js';
import { type BotScope, botScopes, essentialScopes } from './slack-scopes.js';

type Client = webApi.WebClient;

const silent = pino({ level: 'silent' });
const AGAIN = 'Run doctor again.';
const addScopes = (scopes: string): string => `Add ${scopes} under OAuth & Permissions, and reinstall the app.`;

/** It only asks: nothing is posted, and no socket is opened. */
export async function checkSlack(config: Config, env: NodeJS.ProcessEnv): Promise<SetupCheck[]> {
  const [bot, entryPoint] = await Promise.all([
    checking('bot token', AGAIN, () => checkBot(config, createClient(env, silent))),
    checking('settings', AGAIN, () => checkEntryPoint(env)),
  ]);
  return [...entryPoint, ...bot];
}

async function checkEntryPoint(env: NodeJS.ProcessEnv): Promise<SetupCheck[]> {
  const { host, port } = readServeSettings(undefined, env);
  const makeToken = "an app-level token (xapp-…) with connections:write, from the app's Basic Information page";
  if (env.SLACK_APP_TOKEN) {
    await createClient({ ...env, SLACK_BOT_TOKEN: env.SLACK_APP_TOKEN }, silent)
      .apps.connections.open()
      .catch(rejectToken('SLACK_APP_TOKEN', `Set ${makeToken}.`));
    return [ok('app token', 'Slack accepts it for Socket Mode.')];
  }
  if (!env.SLACK_SIGNING_SECRET) {
    const fix = `For Socket Mode, set ${makeToken}. For HTTP, set the signing secret.`;
    return [failed('settings', 'Neither SLACK_APP_TOKEN nor SLACK_SIGNING_SECRET is set.', fix)];
  }
  const fix = `Route the app's request URL to ${host}:${port}/slack/events, and type /kedge help.`;
  return [unchecked('signing secret', 'Only a request from Slack can prove the secret and the request URL.', fix)];
}

function rejectToken(variable: string, hint: string): (error: unknown) => never {
  return (error) => {
    const refusal = slackRefusal(error);
    if (refusal) throw new KedgeError('forbidden', `Slack does not accept ${variable}: ${refusal}.`, { hint });
    throw new KedgeError('unreachable', `Slack does not answer, so ${variable} is untried: ${messageOf(error)}.`, {
      hint: 'Allow outbound HTTPS to Slack, or set HTTPS_PROXY. Check SLACK_API_URL if it is set.',
    });
  };
}

async function checkBot(config: Config, client: Client): Promise<SetupCheck[]> {
  const copyToken = "Copy the Bot User OAuth Token (xoxb-…) from the app's OAuth & Permissions page.";
  const directory = new Directory(client);
  const self = await directory.self().catch(rejectToken('SLACK_BOT_TOKEN', copyToken));
  if (!self.bot_id) return [failed('bot token', "SLACK_BOT_TOKEN is a person's token, not the bot's.", copyToken)];

  const environments = Object.values(config.environments);
  const people = unique(
    environments.flatMap((environment) => [
      ...(environment.readers ?? []),
      ...[environment, ...Object.values(environment.runbooks)].flatMap(({ approvers = [], requesters = [] }) => [
        ...approvers,
        ...requesters,
      ]),
    ]),
  );
  const channels = unique([
    ...environments.flatMap((environment) => environment.channels ?? []),
    ...[...config.reports, ...config.alerts, ...config.watches].map(({ channel }) => channel),
  ]);
  const fewAtOnce = pLimit(4);
  const named = await Promise.all([
    ...people.map((id) => fewAtOnce(() => (isGroup(id) ? checkGroup(client, id) : checkUser(directory, id)))),
    ...channels.map((id) => fewAtOnce(() => checkChannel(client, id, `/invite @${self.user}`))),
  ]);
  return [
    ok('bot token', `It is @${self.user} in ${self.team}.`),
    checkScopes(self.response_metadata?.scopes, people.some(isGroup)),
    ...named,
  ];
}

function checkScopes(granted: string[] | undefined, namesGroups: boolean): SetupCheck {
  if (!granted)
    return unchecked('scopes', 'Slack did not list them.', 'Compare OAuth & Permissions with the app manifest.');
  const missing = (Object.keys(botScopes) as BotScope[]).filter((scope) => !granted.includes(scope));
  if (missing.length === 0) return ok('scopes', "It has all of the app manifest's.");
  const isNeeded = (scope: BotScope): boolean =>
    essentialScopes.includes(scope) || (scope === 'usergroups:read' && namesGroups);
  const detail = `It lacks ${missing.map((scope) => `${scope}, for ${botScopes[scope]}`).join('; ')}.`;
  return (missing.some(isNeeded) ? failed : warning)('scopes', detail, addScopes(listOf(missing, missing.length)));
}

async function checkUser(directory: Directory, id: string): Promise<SetupCheck> {
  const name = `user ${id}`;
  const person = await attempt(directory.person(id));
  if (!(person instanceof KedgeError)) return ok(name, `@${person.name} is a full member.`);
  if (person.code !== 'forbidden') return unchecked(name, 'Slack did not say who it is.', `Check the scopes. ${AGAIN}`);
  return failed(
    name,
    `This ID is unknown here, or is no full member's. ${person.message}`,
    'Remove it, or copy the member ID again from the Slack profile.',
  );
}

async function checkGroup(client: Client, usergroup: string): Promise<SetupCheck> {
  const name = `group ${usergroup}`;
  try {
    const { users = [] } = await client.usergroups.users.list({ usergroup });
    if (users.length === 0) return failed(name, 'It has no members.', 'Add people to it, or list users in its place.');
    return ok(name, `It has ${count(users.length, 'member')}.`);
  } catch (error) {
    const fix =
      slackRefusal(error) === 'plan_upgrade_required'
        ? 'User groups need a paid plan: list users in its place.'
        : "Copy the group ID again from the group's page in Slack.";
    return notFound(name, error, fix);
  }
}

async function checkChannel(client: Client, id: string, invite: string): Promise<SetupCheck> {
  const name = `channel ${id}`;
  try {
    const { channel = {} } = await client.conversations.info({ channel: id });
    const label = `#${channel.name}`;
    if (channel.is_archived) return failed(name, `${label} is archived.`, 'Unarchive it, or name another channel.');
    if (channel.is_member === false) return failed(name, `The bot is not in ${label}.`, `Type ${invite} there.`);
    return channel.is_ext_shared
      ? warning(name, `People of other organisations can read ${label}.`, 'Prefer a channel that is not shared.')
      : ok(name, `The bot is in ${label}.`);
  } catch (error) {
    return notFound(name, error, `Check the ID. If the channel is private, type ${invite} there.`);
  }
}

function notFound(name: string, error: unknown, fix: string): SetupCheck {
  const refusal = slackRefusal(error);
  if (!refusal) return unchecked(name, `Slack did not answer: ${messageOf(error)}.`, AGAIN);
  if (refusal !== 'missing_scope') return failed(name, `Slack answers ${refusal}.`, fix);
  const { needed = 'it' } = (error as { data: { needed?: string } }).data;
  return unchecked(name, 'The bot lacks the scope to look.', addScopes(needed));
}
