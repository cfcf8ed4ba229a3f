import { expect, it } from 'vitest';
import { assessRemains } from '../../../src/analysis/health/remains.js';
import { Masker } from '../../../src/model/masking/masker.js';
import { fullAccess } from '../../../src/platform/kube/access.js';
import { ago, event, now } from './pods.js';

const ref = { apiVersion: 'batch/v1', kind: 'Job', namespace: 'shop', name: 'migrate' };
const assess = (...events) =>
  assessRemains(ref, { pods: [], events }, { masker: new Masker(fullAccess), now, since: new Date(ago(10)) });
const ofJob = (...args) => event('Job/migrate', ...args);
const ofPod = (...args) => event('Pod/migrate-x', ...args);

// prettier-ignore
it.each(Object.entries({
  'job-failed': [ofJob('BackoffLimitExceeded', 'Job has reached the specified backoff limit')],
  quota: [ofJob('FailedCreate', 'exceeded quota: small')],
  'image-pull': [ofPod('Failed', 'Failed to pull image "db:8": not found'), ofPod('Failed', 'Error: ErrImagePull'), ofJob('DeadlineExceeded', '')],
  'missing-config': [ofPod('Failed', 'Error: secret "login" not found')],
  unschedulable: [ofPod('FailedScheduling', '0/1 nodes are available: 1 Insufficient cpu.')],
  crash: [ofPod('BackOff', 'Back-off restarting failed container migrate')],
}))('reads %s from the events of a deleted Job', (reason, events) => {
  const { state, problems } = assess(...events);
  expect([state, problems[0].reason]).toEqual(['failing', reason]);
});

it('blames nothing on a Job that completed after all', () => {
  expect(assess(ofPod('Failed', 'Error: secret "login" not found'), ofJob('Completed', ''))).toMatchObject({
    state: 'ready',
    problems: [],
  });
});

it('knows nothing from the events of an earlier deploy', () => {
  expect(assess(ofJob('BackoffLimitExceeded', '', { lastTimestamp: ago(30) }))).toBeUndefined();
});
