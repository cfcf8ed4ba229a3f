import { webApi } from '@slack/bolt';
import { slackErrorOf, slackRefusal } from './refusals.js';

// The one policy for everything that Kedge asks of Slack: what is tried again, after what pause, and until when.

const [FIRST_PAUSE_MS, LONGEST_PAUSE_MS] = [250, 60_000];

export type SlackFailure =
  /** Slack will answer the same next time. */
  | 'refused'
  /** The token is bad. Another process, or this one after a restart, may have a good one. */
  | 'unauthorised'
  /** Slack has plainly not done it, and may later. */
  | 'turned-away'
  /** A timeout, a 500 or a lost connection: Slack may have done it. */
  | 'unanswered';

/** How many tries a piece of work gets. With the pauses, that is about a second, half an hour, and a day each. */
export const TRIES = { call: 3, report: 38, runMessage: 1450, announcement: 1450 } as const;

export function kindOfFailure(failure: unknown): SlackFailure {
  const error = slackErrorOf(failure);
  const refusal = slackRefusal(error);
  if (refusal)
    return /^(invalid_auth|not_authed|account_inactive|token_revoked|token_expired)$/.test(refusal)
      ? 'unauthorised'
      : 'refused';
  const wasTurnedAway =
    error instanceof webApi.WebAPIRateLimitedError ||
    (error instanceof webApi.WebAPIHTTPError && (error.statusCode === 503 || error.statusCode < 500)) ||
    (error instanceof webApi.WebAPIPlatformError && /^(rate_?limited|service_unavailable)$/.test(error.data.error)) ||
    neverConnected(error);
  return wasTurnedAway ? 'turned-away' : 'unanswered';
}

/** The pause after this many failures in a row. It doubles up to a minute, and is never less than Slack asked for. */
export function backOff(failure: unknown, failures: number): number {
  return Math.max(retryAfterMs(failure), Math.min(FIRST_PAUSE_MS * 2 ** (failures - 1), LONGEST_PAUSE_MS));
}

/** As `backOff`, or undefined when it is time to stop. */
export function pauseAfter(failure: unknown, failures: number, work: keyof typeof TRIES): number | undefined {
  return kindOfFailure(failure) === 'refused' || failures >= TRIES[work] ? undefined : backOff(failure, failures);
}

export function retryAfterMs(failure: unknown): number {
  const error = slackErrorOf(failure);
  if (error instanceof webApi.WebAPIRateLimitedError) return error.retryAfter * 1000;
  return error instanceof webApi.WebAPIPlatformError ? (error.data.response_metadata?.retryAfter ?? 0) * 1000 : 0;
}

function neverConnected(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  const { code = '' } = error as NodeJS.ErrnoException;
  return (
    /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT)$/.test(code) ||
    // undici has no code of its own for a tunnel that the proxy refused.
    error.message.startsWith('Proxy response') ||
    neverConnected(error.cause)
  );
}
