import type { RequestListener } from 'node:http';
import { App, HTTPReceiver, SocketModeReceiver } from '@slack/bolt';
import { KedgeError, messageOf } from '../../base/errors.js';
import { boltLogger, clientOptions, slackRefusal } from '../../platform/slack-api/api.js';
import { listen, type ListenerParts } from './listeners.js';

/** The bot's way in from Slack. */
export interface SlackEntryPoint {
  /** Set over HTTP: it serves `/slack/events`. */
  requestListener: RequestListener | undefined;
  /** Resolves once Slack can reach the bot. It keeps trying while Slack is down, and fails on a bad token. */
  connect(): Promise<void>;
  isConnected(): boolean;
  stop(): Promise<void>;
}

export function openSlackEntryPoint(env: NodeJS.ProcessEnv, parts: ListenerParts): SlackEntryPoint {
  const { log } = parts;
  const logger = boltLogger(log);
  const { SLACK_APP_TOKEN: appToken, SLACK_SIGNING_SECRET: signingSecret } = env;
  if (!appToken && !signingSecret) {
    throw new KedgeError('usage', 'Neither SLACK_APP_TOKEN nor SLACK_SIGNING_SECRET is set.', {
      hint: 'Set the app-level token (xapp-…) for Socket Mode, or the signing secret and PORT for HTTP.',
    });
  }
  const reconnecting = {
    ...clientOptions(env, log),
    retryConfig: { forever: true, retries: 10, minTimeout: 200, maxTimeout: 5000 },
  };
  const receiver = appToken
    ? new SocketModeReceiver({ appToken, logger, installerOptions: { clientOptions: reconnecting } })
    : new HTTPReceiver({ signingSecret: signingSecret!, logger });
  // Kedge calls Slack through its own clients, so Bolt needs no token and checks none.
  const app = new App({
    receiver,
    logger,
    authorize: async () => ({}),
    ignoreSelf: false,
    convoStore: false,
    clientOptions: clientOptions(env, log),
  });
  app.error(async (error) => log.error({ reason: messageOf(error) }, 'Bolt failed on a request'));
  listen(app, parts);
  if (receiver instanceof HTTPReceiver)
    return {
      requestListener: receiver.requestListener,
      connect: async () => {},
      isConnected: () => true,
      stop: async () => {},
    };

  return {
    requestListener: undefined,
    async connect() {
      await receiver.start().catch((error: unknown) => {
        throw new KedgeError(
          'forbidden',
          `Slack does not accept SLACK_APP_TOKEN: ${slackRefusal(error) ?? messageOf(error)}.`,
          {
            hint: "Make an app-level token with connections:write on the app's Basic Information page.",
          },
        );
      });
    },
    isConnected: () => receiver.client.websocket?.isActive() ?? false,
    stop: () => receiver.stop(),
  };
}
