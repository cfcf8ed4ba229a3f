import { once } from 'node:events';
import { createServer } from 'node:tls';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { startValkey } from '../../../lab/valkey.js';
import { Store } from '../../../src/workflows/store.js';

let valkey, store;
beforeAll(async () => {
  valkey = await startValkey();
  store = await Store.open(valkey.url);
});
afterAll(() => {
  store.close();
  return valkey.stop();
});

it.each([
  ['localhost', ['localhost']],
  ['127.0.0.1', []],
])('over TLS to %s, sends the server names %j', async (host, expected) => {
  const names = [];
  const SNICallback = (name, done) => done(new Error(`No certificate for ${names[names.push(name) - 1]}`));
  const server = createServer({ SNICallback }).listen(0, host);
  await once(server, 'listening');
  onTestFinished(() => server.close());
  await expect(Store.open(`rediss://${host}:${server.address().port}`)).rejects.toThrow('is unavailable');
  expect(names).toEqual(expected);
});

it("takes a lapsed lock again, and tells its holder once it is another's", async () => {
  const key = 'kedge:lock:test';
  await store.database.withLock('test', 300, async (lost) => {
    await valkey.call('DEL', key);
    await expect.poll(() => valkey.call('EXISTS', key)).toBe(1);
    expect(lost.aborted).toBe(false);
    await valkey.call('SET', key, 'another');
    await expect.poll(() => lost.aborted).toBe(true);
  });
  expect(await valkey.call('GET', key)).toBe('another');
});
