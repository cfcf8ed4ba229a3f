import { setTimeout as sleep } from 'node:timers/promises';
import { type Logger as BoltLogger, LogLevel, webApi } from '@slack/bolt';
import type { Logger } from 'pino';
import { KedgeError, messageOf } from '../../base/errors.js';
import { proxyOf } from '../config/proxy.js';
import { kindOfFailure, pauseAfter, retryAfterMs } from './retry.js';

const SLACK_DEADLINE_MS = 10_000;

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

/** A call waits no longer than this between two tries. Work that can wait longer comes back by itself. */
const LONGEST_WAIT_MS = 5000;

/** Sending one of these twice shows twice. */
const POSTS = /^(chat\.post\w+|files\.(completeUploadExternal|uploadV2)|views\.open)$/;

/** Slack's client under Kedge's retry policy. The library's own is half an hour of retries, posts included. */
export class SlackClient extends webApi.WebClient {
  /** Until when Slack has asked not to be called: by method, and for posts by channel too. */
  private readonly limitedUntil = new Map<string, number>();
  private readonly send: typeof fetch;

  constructor(token: string, env: NodeJS.ProcessEnv, log: Logger) {
    const dispatcher = proxyOf(env);
    // Node's own fetch, since undici's does not know the FormData that an upload is made of.
    const send: typeof fetch = (url, init) => fetch(url, { ...init, dispatcher } as RequestInit);
    super(token, {
      slackApiUrl: env.SLACK_API_URL || undefined,
      timeout: SLACK_DEADLINE_MS,
      retryConfig: { retries: 0 },
      // Otherwise one 429 pauses every other call.
      rejectRateLimitedCalls: true,
      fetch: send,
      logger: boltLogger(log),
    });
    this.send = send;
  }

  override async apiCall(method: string, options: Record<string, unknown> = {}): Promise<webApi.WebAPICallResult> {
    const limit = method === 'chat.postMessage' ? `${method} ${String(options.channel)}` : method;
    for (let failures = 1; ; failures++) {
      await this.awaitRateLimit(limit);
      try {
        return await super.apiCall(method, options);
      } catch (error) {
        if (retryAfterMs(error) > 0) this.limitedUntil.set(limit, Date.now() + retryAfterMs(error));
        const failure = kindOfFailure(error);
        const mayRepeat = failure === 'turned-away' || (failure === 'unanswered' && !POSTS.test(method));
        const pauseMs = mayRepeat ? pauseAfter(error, failures, 'call') : undefined;
        if (pauseMs === undefined || pauseMs > LONGEST_WAIT_MS) throw error;
        await sleep(pauseMs);
      }
    }
  }

  /** Answers an interaction at its response URL. It is sent once. */
  async respond(url: string, message: object): Promise<void> {
    const response = await this.send(url, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(message),
      signal: AbortSignal.timeout(SLACK_DEADLINE_MS),
    });
    const body = await response.text();
    if (response.ok) return;
    const [tooLong] = /msg_(blocks_)?too_long/.exec(body) ?? [];
    if (tooLong) throw new webApi.WebAPIPlatformError({ ok: false, error: tooLong });
    throw new Error(`Slack answered ${response.status} to a reply`);
  }

  private async awaitRateLimit(limit: string): Promise<void> {
    const leftMs = (this.limitedUntil.get(limit) ?? 0) - Date.now();
    if (leftMs > LONGEST_WAIT_MS) throw new webApi.WebAPIRateLimitedError(Math.ceil(leftMs / 1000));
    if (leftMs > 0) await sleep(leftMs);
  }
}

export function createClient(env: NodeJS.ProcessEnv, log: Logger): SlackClient {
  if (!env.SLACK_BOT_TOKEN) {
    throw new KedgeError('usage', 'SLACK_BOT_TOKEN is not set.', {
      hint: "Copy the Bot User OAuth Token (xoxb-…) from the app's OAuth & Permissions page.",
    });
  }
  return new SlackClient(env.SLACK_BOT_TOKEN, env, log);
}
