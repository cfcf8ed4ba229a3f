import { expect, it } from 'vitest';
import { findOwner, withDependents } from '../../../src/analysis/timeline/owners.js';
import { deployment, secret } from '../../support/objects.js';
import { at, buildTraces, linesOf, timelineOf } from './support.js';

const named = (text) => ({ kind: text.split('/')[0], name: text.split('/')[1], namespace: 'shop' });
const long = 'a'.repeat(52);
const owners = [
  ...['Deployment/web', `Deployment/${long}`, 'CronJob/backup', 'Job/migrate', 'DaemonSet/agent'].map(named),
  { ...named('StatefulSet/db'), claims: ['data'] },
];

it.each([
  ['Pod/web-74cd7f9794-x2x9z', 'web'],
  ['ReplicaSet/web-74cd7f9794', 'web'],
  [`Pod/${long}-74cd7x2x9z`, long],
  ['Pod/db-0', 'db'],
  ['PersistentVolumeClaim/data-db-0', 'db'],
  ['Job/backup-29012345', 'backup'],
  ['Pod/backup-29012345-x2x9z', 'backup'],
  ['Pod/migrate-x2x9z', 'migrate'],
  ['Pod/agent-x2x9z', 'agent'],
  ['Pod/web-db-0', undefined],
  ['Pod/web-admin-74cd7f9794-x2x9z', undefined],
  ['PersistentVolumeClaim/data-web-db-0', undefined],
  ['Service/web', undefined],
])('finds the owner of %s', (subject, owner) => {
  expect(findOwner(named(subject), owners)?.name).toBe(owner);
});

it("finds none in another namespace, and follows an operator's workloads", () => {
  expect(findOwner({ ...named('Pod/db-0'), namespace: 'billing' }, owners)).toBeUndefined();
  const made = [{ ...named('StatefulSet/cache-main'), owner: named('Redis/cache') }];
  expect(findOwner(named('Pod/cache-main-1'), withDependents([named('Redis/cache')], made))?.name).toBe('cache-main');
});

const warning = (pod, first, last, count, facts) => ({
  ...named(`Pod/web-74cd7f9794-${pod}`),
  reason: 'BackOff',
  message: `Back-off restarting failed container web in pod web-74cd7f9794-${pod}_shop(0a1b2c3d-0000-4000-8000-00000000000${count % 10})`,
  first: at(first),
  last: at(last),
  count,
  ...facts,
});
const tell = async (...warnings) =>
  timelineOf(await buildTraces({ revisions: [{ objects: [deployment(), secret({ key: 'quiet-harbour-4471' })] }] }), {
    warnings,
  });

it('folds a crash loop into one event, and tells a later one apart', async () => {
  const found = await tell(
    warning('x2x9z', '14:01', '14:20', 40),
    warning('b7k2m', '14:02', '14:25', 41),
    warning('qq4tt', '15:30', '15:30', 1),
  );
  expect(found.events).toMatchObject([
    {
      title: 'Warning BackOff on 2 Pods of Deployment/web, 81 times until 14:25:00',
      count: 81,
      endedAt: '2026-03-01T14:25:00Z',
    },
    { title: 'Warning BackOff on Pod/web-74cd7f9794-qq4tt of Deployment/web', at: '2026-03-01T15:30:00Z' },
  ]);
  expect(found.events[0].details).toHaveLength(1);
});

it('keeps the message that says why, and masks it', async () => {
  const failed = (message) => warning('x2x9z', '15:00', '15:00', 1, { reason: 'Failed', message });
  const found = await tell(failed('Failed to pull: quiet-harbour-4471 refused'), failed('Error: ErrImagePull'));
  expect(linesOf(found)).toEqual([expect.stringMatching(/2 times.* Failed to pull: \(masked\) refused\.$/)]);
});
