import { once } from 'node:events';
import { Readable } from 'node:stream';
import pino from 'pino';
import { expect, it, onTestFinished } from 'vitest';
import { alertHook } from '../../../src/app/server/alert-hook.js';
import { startHttpServer } from '../../../src/app/server/http-server.js';
import { MIB } from '../../../src/base/limits.js';
import { parseNotification } from '../../../src/workflows/alerts/notification.js';
import { firing, postToHook, TOKEN, webhook } from '../../workflows/alerts/support.js';

const good = webhook([firing({})]);

async function serve({ hasToken = true } = {}) {
  const [stored, clock] = [[], { ms: 0 }];
  const receive = async (body) => ({ stored: stored.push(parseNotification(body)), unrouted: 0 });
  const hook = alertHook({ token: TOKEN, receive, count() {}, log: pino({ enabled: false }), now: () => clock.ms });
  const server = await startHttpServer({ hook: hasToken ? hook : undefined }, '127.0.0.1', 0);
  onTestFinished(async () => {
    server.close().closeAllConnections();
    await once(server, 'close');
  });
  return { stored, clock, post: async (...args) => (await postToHook(server.address().port, ...args)).status };
}

it('does not exist without a token', async () => {
  expect(await (await serve({ hasToken: false })).post(good, '')).toBe(404);
});

it.each([
  ['no token', () => [good, ''], 401],
  ['a longer token', () => [good, `${TOKEN}x`], 401],
  ['a malformed body', () => ['{"alerts": [{}]}'], 400],
  ['an oversized body', () => [good.padEnd(2 * MIB)], 413],
  ['an oversized body without a length', () => [Readable.from([good, ' '.repeat(MIB), ' '.repeat(MIB)])], 413],
])('refuses %s, and takes the next request', async (_name, request, status) => {
  const { post, stored } = await serve();
  expect([await post(...request()), await post(Readable.from([good]))]).toEqual([status, 200]);
  expect(stored).toHaveLength(1);
});

it('has a flood sent again later, and counts no wrong token against it', async () => {
  const { post, stored, clock } = await serve();
  for (let sent = 0; sent < 130; sent++) expect(await post(good, 'wrong')).toBe(401);
  for (let sent = 0; sent < 120; sent++) expect(await post(good)).toBe(200);
  expect([await post(good), stored.length]).toEqual([503, 120]);
  clock.ms += 100;
  expect([await post(good), await post(good)]).toEqual([200, 503]);
});
