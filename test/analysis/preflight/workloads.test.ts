import { expect, it } from 'vitest';
import { job, web } from './objects.js';
import { podsOf } from './pods/support.js';

const v2 = (spec = {}) => web({ image: 'web:2' }, spec);
const having = (status) => ({
  ...web(),
  status: { observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1, ...status },
});

it.each([
  ['a new workload', web(), undefined, 'now'],
  ['a changed template', v2(), having({}), 'now'],
  ['more replicas', web({}, { replicas: 2 }), having({}), 'now'],
  ['no change', web(), having({}), 'never'],
  ['no change, while a rollout is stuck', web(), having({ replicas: 2 }), 'now'],
  ['no change, while pods are lacking', web(), having({ readyReplicas: 0 }), 'now'],
  ['no replicas', v2({ replicas: 0 }), having({}), 'never'],
  ['a paused rollout', v2({ paused: true }), having({}), 'later'],
  ['OnDelete', v2({ updateStrategy: { type: 'OnDelete' } }), having({}), 'later'],
  ['a Job that has run', job(), job(), 'never'],
  ['a CronJob', { ...job(), kind: 'CronJob', spec: { jobTemplate: job() } }, undefined, 'later'],
])('when pods start for %s', (_, sent, live, starts) => {
  expect(podsOf(sent, live).starts).toBe(starts);
});
