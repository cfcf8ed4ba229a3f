import { describe, expect, it } from 'vitest';
import { announcementDelay, failureCandidates, relationTo } from '../../../src/workflows/watches/failed-deploys.js';
import {
  isNews,
  noProgress,
  noteChange,
  unjudgedIn,
  withHandled,
} from '../../../src/workflows/watches/release-progress.js';
import { mayBeInScope, watchedSince } from '../../../src/workflows/watches/watch-scope.js';

const SINCE = 1000;
const old = { createdAt: 10, modifiedAt: 10 };
const record = (number, status, more = {}) => {
  const at = SINCE + number;
  return { uid: `u${number}`, number, status, createdAt: at, modifiedAt: at, managers: ['helm'], ...more };
};
const deleted = (ref) => ({ ...ref, isDeleted: true });
const after = (refs, from = noProgress) =>
  refs.reduce((progress, { isDeleted, ...ref }) => noteChange(progress, { ref, isDeleted }, SINCE), from);
const numbers = (some) => some.map(({ number }) => number);

describe('the revisions that may have failed', () => {
  const [installing, upgrading] = [record(1, 'pending-install'), record(2, 'pending-upgrade')];
  it.each([
    ['a failed one', [], [record(1, 'deployed'), record(2, 'failed')], [2]],
    ['one that was rolled back', [], [record(2, 'failed'), record(3, 'deployed')], [2]],
    ['one that began before the watch', [], [record(2, 'failed', { createdAt: 10 })], [2]],
    ['none that failed before the watch', [], [record(2, 'failed', old), record(3, 'deployed')], []],
    ['no old one that helm test wrote to', [], [record(2, 'failed', { createdAt: -86_400_000 })], []],
    ['a superseded one without a verdict', [], [record(1, 'superseded'), record(2, 'deployed')], [1]],
    [
      'no old one that was superseded just now',
      [],
      [record(1, 'superseded', { createdAt: 10 }), record(2, 'deployed')],
      [],
    ],
    ['a pruned one', [upgrading, record(2, 'failed'), deleted(record(2, 'failed'))], [record(4, 'deployed')], [2]],
    ['no old one that is pruned now', [deleted(record(2, 'failed', old))], [record(4, 'deployed')], []],
    ['an install that --atomic removes', [installing, record(1, 'uninstalling')], [record(1, 'uninstalling')], [1]],
    ['no install that worked and was removed', [installing, record(1, 'deployed'), record(1, 'uninstalling')], [], []],
    ['a pending one that was deleted', [upgrading, deleted(upgrading)], [record(1, 'deployed', old)], [2]],
    ['a pending one that went unseen', [installing], [], [1]],
    ['no pending one that was pruned unseen', [upgrading], [record(9, 'deployed')], []],
    ["none of Kedge's own", [upgrading, deleted(upgrading)].map((ref) => ({ ...ref, managers: ['kedge'] })), [], []],
  ])('include %s', (_, changes, history, expected) => {
    expect(numbers(failureCandidates(history, after(changes), SINCE))).toEqual(expected);
  });

  it('include none twice, however often its changes are replayed', () => {
    const progress = after([upgrading, record(2, 'failed')], { ...noProgress, handled: ['u2'] });
    expect([[record(2, 'failed')], []].flatMap((history) => failureCandidates(history, progress, SINCE))).toEqual([]);
  });

  it('include none twice in a history that Helm never prunes, and forget those that are long gone', () => {
    const history = Array.from({ length: 80 }, (_, index) => record(index + 1, 'failed'));
    let progress = { ...noProgress, handled: ['gone'] };
    for (const { uid } of history) progress = { ...progress, handled: withHandled(progress, uid, history) };
    expect([failureCandidates(history, progress, SINCE), progress.handled.length]).toEqual([[], 80]);
  });

  it.each([
    ['for a rollback to begin', [], 1000],
    ['for a rollback to end', [record(3, 'pending-rollback')], 5000],
    ['for nothing once it has ended', [record(3, 'deployed')], 0],
  ])('wait %s', (_, later, delayMs) => {
    const history = [record(2, 'failed'), ...later];
    expect(announcementDelay(failureCandidates(history, noProgress, SINCE)[0], history)).toBe(delayMs);
  });
});

it.each([
  [
    'every deploy since the last verdict',
    [record(2, 'superseded'), record(3, 'superseded'), record(4, 'deployed')],
    [3, 4],
  ],
  ['none when the judged record is deleted', [record(1, 'deployed')], []],
  ['a new install', [record(1, 'deployed', { createdAt: 5000, modifiedAt: 5000 })], [1]],
])('has yet to judge %s', (_, history, expected) => {
  expect(numbers(unjudgedIn(history, { ...noProgress, judged: record(2, 'deployed') }, SINCE))).toEqual(expected);
});

it('judges the pods of a stalled revision once Helm has finished it', () => {
  const progress = { ...noProgress, judged: { ...record(2, 'pending-upgrade'), isStalled: true } };
  const unjudged = (status) => numbers(unjudgedIn([record(2, status)], progress, SINCE));
  expect([unjudged('pending-upgrade'), unjudged('deployed')]).toEqual([[], [2]]);
});

it.each([
  ['a new status', record(2, 'failed'), true],
  ['a known status', record(2, 'pending-upgrade'), false],
  ['an old record', record(1, 'failed', old), false],
  ['a superseded record', record(1, 'superseded'), false],
])('finds news or none in a list with %s', (_, ref, expected) => {
  expect(isNews({ ...noProgress, known: ['u2/pending-upgrade'] }, ref, SINCE)).toBe(expected);
});

it.each([
  ['the same record', { uid: 'u2' }, 1, 'same'],
  ["a controller's next try", { uid: 'u4', retryDigest: 'a' }, 1, 'retry'],
  ['that try on another day', { uid: 'u4', retryDigest: 'a' }, 86_400_000, 'new'],
  ['other values', { uid: 'u4', retryDigest: 'b' }, 1, 'new'],
  ["a person's next try", { uid: 'u4' }, 1, 'new'],
])('relates %s to the last message', (_, deploy, now, relation) => {
  expect(relationTo({ uid: 'u2', at: 0, retryDigest: 'a' }, deploy, now)).toBe(relation);
});

it.each([
  ['that it has always covered', 'shop', 100],
  ['that a wider scope added', 'blog', 200],
  ['that wider limits added', 'bank', 300],
])('dates the start of a watch for a namespace %s', (_, namespace, since) => {
  const starts = [
    { scope: 'prod/shop', namespaces: [null, ['shop', 'blog']], at: 100 },
    { scope: 'prod', namespaces: [null, ['shop', 'blog']], at: 200 },
    { scope: 'prod', namespaces: [null, null], at: 300 },
  ];
  expect(watchedSince(starts, { cluster: 'prod', namespace, release: 'web' }, 400)).toBe(since);
});

it.each([
  ['shop', 'web', 'helm', true],
  ['shop', 'db', 'helm', false],
  ['blog', 'web', 'helm', false],
  ['flux-system', 'web', 'helm-controller', true],
])('sorts a record of %s/%s by %s', (namespace, release, manager, expected) => {
  expect(mayBeInScope('prod/shop/w*', { namespace, release, managers: [manager] })).toBe(expected);
});
