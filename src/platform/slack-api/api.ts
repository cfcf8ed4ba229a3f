import { type Logger as BoltLogger, LogLevel, webApi } from '@slack/bolt';
import type { Logger } from 'pino';
import { KedgeError, messageOf } from '../../base/errors.js';

export const SLACK_DEADLINE_MS = 10_000;

/** Bolt's debug lines quote whole payloads, which may hold what someone pasted, so they are dropped. */
export function boltLogger(log: Logger): BoltLogger {
  const at =
    (level: 'debug' | 'warn') =>
    (...parts: unknown[]): void =>
      log[level]({ from: 'bolt' }, messageOf(parts[0]));
  const ignore = (): void => {};
  return {
    debug: ignore,
    info: at('debug'),
    warn: at('warn'),
    error: at('warn'),
    setLevel: ignore,
    setName: ignore,
    getLevel: () => LogLevel.INFO,
  };
}

/** The library's defaults are no deadline and half an hour of retries. */
export function clientOptions(env: NodeJS.ProcessEnv, log: Logger): webApi.WebClientOptions {
  return {
    slackApiUrl: env.SLACK_API_URL ? env.SLACK_API_URL.replace(/\/?$/, '/') : undefined,
    timeout: SLACK_DEADLINE_MS,
    retryConfig: { retries: 2, minTimeout: 200, maxTimeout: 2000 },
    logger: boltLogger(log),
  };
}

/** A 429 pauses all of one client's calls, so each kind of work takes a client of its own. */
export function createClient(
  env: NodeJS.ProcessEnv,
  log: Logger,
  options: webApi.WebClientOptions = {},
): webApi.WebClient {
  if (!env.SLACK_BOT_TOKEN) {
    throw new KedgeError('usage', 'SLACK_BOT_TOKEN is not set.', {
      hint: "Copy the Bot User OAuth Token (xoxb-…) from the app's OAuth & Permissions page.",
    });
  }
  return new webApi.WebClient(env.SLACK_BOT_TOKEN, { ...clientOptions(env, log), ...options });
}

/** Slack's own word for a refusal, such as `not_in_channel`. Undefined when the call did not get through. */
export function slackRefusal(error: unknown): string | undefined {
  const code = (error as Partial<webApi.WebAPIPlatformError> | undefined)?.data?.error;
  return code && !/^(ratelimited|internal_error|fatal_error|service_unavailable|request_timeout)$/.test(code)
    ? code
    : undefined;
}

export function isOutsideChannel(error: unknown): boolean {
  return /^(not_in_channel|channel_not_found|is_archived)$/.test(slackRefusal(error) ?? '');
}
