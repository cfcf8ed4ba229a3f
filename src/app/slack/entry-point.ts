import type { RequestListener } from 'node:http';
import { App, HTTPReceiver } from '@slack/bolt';
import { KedgeError, messageOf } from '../../base/errors.js';
import { boltLogger } from '../../platform/slack-api/api.js';
import type { ListenerParts } from './handle.js';
import { listen } from './listeners.js';
import { SlackSocket } from './socket.js';

/** The bot's way in from Slack. */
export interface SlackEntryPoint {
  /** Set over HTTP: it serves `/slack/events`. */
  requestListener: RequestListener | undefined;
  /** Resolves once Slack can reach the bot. It keeps trying while Slack is down, and fails on a bad token. */
  connect(): Promise<void>;
  isConnected(): boolean;
  stop(): Promise<void>;
}

export function openSlackEntryPoint(parts: ListenerParts): SlackEntryPoint {
  const { env, log } = parts;
  const logger = boltLogger(log);
  const { SLACK_APP_TOKEN: appToken, SLACK_SIGNING_SECRET: signingSecret } = env;
  if (!appToken && !signingSecret) {
    throw new KedgeError('usage', 'Neither SLACK_APP_TOKEN nor SLACK_SIGNING_SECRET is set.', {
      hint: 'Set the app-level token (xapp-…) for Socket Mode, or the signing secret and PORT for HTTP.',
    });
  }
  const socket = appToken ? new SlackSocket(appToken, env, log) : undefined;
  const receiver = socket?.receiver ?? new HTTPReceiver({ signingSecret: signingSecret!, logger });
  // Kedge calls Slack through its own clients, so Bolt needs no token and checks none.
  const app = new App({
    receiver,
    logger,
    authorize: async () => ({}),
    ignoreSelf: false,
    convoStore: false,
    clientOptions: { slackApiUrl: env.SLACK_API_URL || undefined },
  });
  app.error(async (error) => log.error({ reason: messageOf(error) }, 'Bolt failed on a request'));
  listen(app, parts);
  return {
    requestListener: receiver instanceof HTTPReceiver ? receiver.requestListener : undefined,
    connect: async () => socket?.connect(),
    isConnected: () => socket?.isConnected() ?? true,
    stop: async () => socket?.receiver.stop(),
  };
}
