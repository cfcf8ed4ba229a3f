import { timingSafeEqual } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Logger } from 'pino';
import { attempt, hasCode, KedgeError, messageOf } from '../../base/errors.js';
import { sha256 } from '../../base/hash.js';
import { formatBytes, limits } from '../../base/limits.js';
import { within } from '../../base/within.js';
import { readBody } from '../../platform/kube/read-body.js';
import type { HookOutcome } from '../../workflows/alerts/alert-metrics.js';

export const HOOK_PATH = '/hooks/alertmanager';
const BODY_DEADLINE_MS = 10_000;
/** How long a refused body may go on arriving. Closing at once could cost the sender the answer. */
const LINGER_MS = 2000;
/** Of requests with the right token, in each process. */
const [BURST, PER_SECOND] = [120, 10];

export interface HookParts {
  token: string;
  /** It returns once the alerts are stored. */
  receive(body: string): Promise<{ stored: number; unrouted: number }>;
  count(outcome: HookOutcome): void;
  log: Logger;
  now?: () => number;
}

export type AlertHook = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

type Answer = [status: number, outcome: HookOutcome, text: string];

/** Alertmanager sends a request again only after a 5xx. So whatever may pass later gets 503, a flood too. */
export function alertHook({ token, receive, count, log, now = () => performance.now() }: HookParts): AlertHook {
  // Digests have one length, so the comparison tells nothing of the token's.
  const digestOf = (text: string): Buffer => Buffer.from(sha256(text));
  const wanted = digestOf(token);
  let [allowance, filledAt] = [BURST, now()];
  const loggedAt = new Map<HookOutcome, number>();

  const isAllowed = (): boolean => {
    allowance = Math.min(BURST, allowance + ((now() - filledAt) / 1000) * PER_SECOND);
    filledAt = now();
    if (allowance < 1) return false;
    allowance--;
    return true;
  };

  const decide = async (request: IncomingMessage): Promise<Answer> => {
    const [, given = ''] = /^Bearer +(.*)$/i.exec(request.headers.authorization ?? '') ?? [];
    if (!timingSafeEqual(digestOf(given), wanted))
      return [401, 'unauthorized', 'The bearer token is missing or wrong.'];
    if (!isAllowed()) return [503, 'throttled', 'Too many requests. Send it again later.'];
    const body = await readRequest(request);
    if (Array.isArray(body)) return body;
    const received = await attempt(receive(body));
    if (hasCode(received, 'usage')) return [400, 'malformed', received.message];
    if (received instanceof KedgeError)
      return [503, received.code === 'limit' ? 'throttled' : 'unavailable', received.message];
    return [200, 'accepted', `Stored: ${received.stored}. Without a route: ${received.unrouted}.`];
  };

  return async (request, response) => {
    const [status, outcome, text] = await decide(request).catch((error: unknown): Answer => {
      log.error({ reason: messageOf(error) }, 'Could not take alerts');
      return [500, 'unavailable', 'Kedge failed. Its log says why.'];
    });
    count(outcome);
    // A flood must not become one of log lines.
    if (status !== 200 && now() - (loggedAt.get(outcome) ?? -Infinity) >= 60_000) {
      loggedAt.set(outcome, now());
      log.warn({ status, reason: text }, 'Refused a request to the alert hook');
    }
    const headers = { 401: { 'www-authenticate': 'Bearer' }, 503: { 'retry-after': '5' } }[status];
    response.writeHead(status, { 'content-type': 'text/plain', ...headers }).end(`${text}\n`);
    if (!request.complete) setTimeout(() => request.complete || request.destroy(), LINGER_MS).unref();
  };
}

async function readRequest(request: IncomingMessage): Promise<string | Answer> {
  const most = limits.hookBodyBytes;
  const tooLarge: Answer = [
    413,
    'too_large',
    `The body is larger than ${formatBytes(most)}. Lower max_alerts in the receiver.`,
  ];
  if (Number(request.headers['content-length']) > most) return tooLarge;
  const body = await within(
    BODY_DEADLINE_MS,
    readBody(request, most).catch((error: unknown) => (hasCode(error, 'limit') ? tooLarge : undefined)),
  );
  if (!body) return [503, 'unavailable', 'The body did not arrive whole.'];
  return Array.isArray(body) ? body : Buffer.concat(body.chunks).toString();
}
