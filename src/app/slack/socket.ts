import { setTimeout as sleep } from 'node:timers/promises';
import { SocketModeReceiver, webApi } from '@slack/bolt';
import type { Logger } from 'pino';
import { KedgeError } from '../../base/errors.js';
import { proxyOf } from '../../platform/config/proxy.js';
import { boltLogger, SlackClient } from '../../platform/slack-api/api.js';
import { describeFailure, slackRefusal } from '../../platform/slack-api/refusals.js';
import { backOff } from '../../platform/slack-api/retry.js';

/**
 * The connection of Socket Mode. Only its first try may fail, on a bad token. Later it comes back under Kedge's retry
 * policy, and never gives up, since the workers share its process.
 */
export class SlackSocket {
  readonly receiver: SocketModeReceiver;
  private readonly client: SlackClient;
  private hasConnected = false;
  /** Since the last connection. Slack can give a URL and then turn the socket away, as it does the eleventh. */
  private tries = 0;

  constructor(
    appToken: string,
    env: NodeJS.ProcessEnv,
    private readonly log: Logger,
  ) {
    this.client = new SlackClient(appToken, env, log);
    // The library calls only apps.connections.open, and if that fails on a reconnect, it ends the process.
    const clientOptions = {
      fetch: async () => Response.json(await this.openConnection()),
      retryConfig: { retries: 0 },
    };
    this.receiver = new SocketModeReceiver({
      appToken,
      logger: boltLogger(log),
      dispatcher: proxyOf(env),
      installerOptions: { clientOptions },
    });
    this.receiver.client.on('connected', () => {
      if (this.hasConnected) log.info('Connected to Slack again');
      [this.hasConnected, this.tries] = [true, 0];
    });
  }

  async connect(): Promise<void> {
    await this.receiver.start().catch((error: unknown) => {
      throw error instanceof webApi.WebAPIRequestError ? error.original : error;
    });
  }

  isConnected(): boolean {
    return this.receiver.client.websocket?.isActive() ?? false;
  }

  private async openConnection(): Promise<webApi.WebAPICallResult> {
    for (let failure: unknown; ;) {
      if (this.tries > 0) await sleep(backOff(failure, this.tries));
      this.tries++;
      try {
        return await this.client.apps.connections.open();
      } catch (error) {
        const refusal = slackRefusal(error);
        if (refusal && !this.hasConnected)
          throw new KedgeError('forbidden', `Slack does not accept SLACK_APP_TOKEN: ${refusal}.`, {
            hint: "Make an app-level token with connections:write on the app's Basic Information page.",
          });
        this.log[refusal ? 'error' : 'warn'](
          { reason: describeFailure(error), tries: this.tries },
          'No command or click can reach Kedge, since it cannot connect to Slack',
        );
        failure = error;
      }
    }
  }
}
