import { setImmediate } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { fullAccess } from '../../../src/platform/kube/access.js';
import { Cluster } from '../../../src/platform/kube/cluster.js';
import { shareScan } from '../../../src/sources/releases/shared-scans.js';

/** Scans of one cluster that last until they are told to finish. Each answers with its number. */
function scanner() {
  const connection = { client: { context: {} } };
  const begun = [];
  const ask = ({ question = 'drift', releases = 30, resourceVersion = '1', ...view } = {}) => {
    const history = [{ uid: 'record', resourceVersion }];
    const scope = {
      cluster: new Cluster('prod', connection, view),
      releases: Array.from({ length: releases }, (_, index) => ({ label: `shop/app-${index}`, history })),
      declared: [],
    };
    const scan = ({ cluster }) =>
      new Promise((resolve, reject) => {
        const number = begun.push({ cluster, finish: () => resolve(number), fail: reject });
      });
    return shareScan(scope, question, scan);
  };
  const finishAll = async () => {
    for (let index = 0; await setImmediate(), index < begun.length; index++) begun[index].finish();
  };
  return { ask, begun, finishAll };
}

it('makes one more scan for all who ask while one is under way', async () => {
  const { ask, begun, finishAll } = scanner();
  const first = ask();
  await setImmediate();
  const later = [ask(), ask(), ask()];
  await setImmediate();
  expect(begun).toHaveLength(1);
  await finishAll();
  expect(await Promise.all([first, ...later])).toEqual([1, 2, 2, 2]);
});

it.each([
  ['another question', { question: 'explain' }],
  ['other namespaces', { access: { ...fullAccess, namespaces: ['shop'] } }],
  ['no right to logs', { access: { ...fullAccess, readsLogs: false } }],
  ['a record that has changed', { resourceVersion: '2' }],
  ['other releases', { releases: 31 }],
])('shares nothing with a caller who has %s', async (_name, difference) => {
  const { ask, finishAll } = scanner();
  const answers = Promise.all([ask(), ask(difference)]);
  await finishAll();
  expect(await answers).toEqual([1, 2]);
});

it('lets a small scan pass a wide one', async () => {
  const { ask, begun } = scanner();
  void ask();
  await setImmediate();
  void ask({ releases: 1 });
  expect(begun).toHaveLength(2);
});

it('calls a scan off only once all its callers have given up', async () => {
  const { ask, begun } = scanner();
  const callers = [new AbortController(), new AbortController()];
  for (const { signal } of callers) void ask({ signal });
  await setImmediate();
  callers[0].abort();
  expect(begun[0].cluster.signal.aborted).toBe(false);
  callers[1].abort();
  expect(begun[0].cluster.signal.aborted).toBe(true);
});

it('goes on to the next scan after one that failed', async () => {
  const { ask, begun, finishAll } = scanner();
  const [failing, next] = [ask(), ask({ question: 'explain' })];
  await setImmediate();
  begun[0].fail(new Error('broken'));
  await expect(failing).rejects.toThrow('broken');
  await finishAll();
  expect(await next).toBe(2);
});
