import { expect, it } from 'vitest';
import { judgePods } from '../../../../src/remediation/engine/execute/pod-verdict.js';

const [BEFORE, AFTER] = ['2026-03-01T07:00:00Z', '2026-03-01T08:00:05Z'];
const run = { since: Date.parse('2026-03-01T08:00:00Z'), waitedMs: 0, isChanged: true };
const pod = (createdAt, startedAt = createdAt) => ({
  metadata: { name: 'web-0', creationTimestamp: createdAt },
  status: {
    conditions: [{ type: 'Ready', status: 'True' }],
    containerStatuses: [{ name: 'web', lastState: { terminated: { startedAt } } }],
  },
});
const pods = (facts) => ({ pods: { current: [], old: [], terminating: [], ...facts } });
const crash = {
  reason: 'crash',
  decisive: true,
  template: 'current',
  pods: ['web-0'],
  container: 'web',
  summary: 'it crashes',
};
const failing = (which, problem = {}) => ({
  state: 'failing',
  ...pods({ current: [which] }),
  problems: [{ ...crash, ...problem }],
});
const overdue = { decisive: false, overdue: true };
const onDelete = { spec: { updateStrategy: { type: 'OnDelete' } } };
const job = { kind: 'Job', spec: { template: { spec: { restartPolicy: 'Never' } } } };
const newConfig = { isChanged: false, hasNewSurroundings: true };

// prettier-ignore
it.each([
  ['ready pods', {}, {}, {}, 'ready', '1 of 1'],
  ['a new pod that crashes', failing(pod(AFTER)), {}, {}, 'failed', 'it crashes'],
  ['a crash of a pod that is being replaced', { state: 'under-way', problems: [{ ...crash, template: 'old', decisive: false }] }, {}, {}, 'waiting', /ready$/],
  ['an old pod that holds up its StatefulSet', failing(pod(BEFORE), { template: 'old', blocksRollout: true }), {}, {}, 'failed', 'does not replace'],
  ['a crash from before a new ConfigMap', failing(pod(BEFORE)), newConfig, {}, 'waiting', 'began before this run'],
  ['that crash, once the pod has had its time', failing(pod(BEFORE)), { ...newConfig, waitedMs: 100_000 }, {}, 'failed', 'began before this run'],
  ['a crash after the new ConfigMap', failing(pod(BEFORE, AFTER)), newConfig, {}, 'failed', /crashes$/],
  ['an old crash that nothing in the run could cure', failing(pod(BEFORE)), { isChanged: false }, {}, 'failed', /crashes$/],
  ['a new pod that is only overdue', failing(pod(AFTER), overdue), {}, {}, 'waiting', 'it crashes'],
  ['no controller', { state: 'unobserved' }, {}, {}, 'unchecked', ''],
  ['no controller yet for a new workload', { state: 'unobserved' }, { isNew: true }, {}, 'waiting', ''],
  ['still none', { state: 'unobserved' }, { isNew: true, waitedMs: 6000 }, {}, 'unchecked', ''],
  ['none yet, where the old pods are deleted next', { state: 'unobserved' }, { isNew: true, isCountedOn: true, waitedMs: 6000 }, {}, 'waiting', ''],
  ['none in the end, where they are', { state: 'unobserved' }, { isNew: true, isCountedOn: true, waitedMs: 61_000 }, {}, 'failed', ''],
  ['pods that may not be listed', { pods: undefined }, {}, {}, 'unchecked', 'may not list'],
  ['a last pod that is terminating', { wanted: 0, ...pods({ terminating: [pod(BEFORE)] }) }, {}, {}, 'waiting', '1 pod still terminating'],
  ['pods that OnDelete leaves alone', {}, {}, onDelete, 'unchecked', 'old template'],
  ['a Job that runs', { state: 'under-way', ...pods({ current: [pod(AFTER)] }) }, {}, job, 'unchecked', 'is running'],
])('judges %s', (_what, health, bearing, live, state, text) => {
  const ready = { state: 'ready', progress: '1 of 1 pod ready', wanted: 1, problems: [], ...pods({}) };
  expect(judgePods({ kind: 'StatefulSet', ...live }, { ...ready, ...health }, { ...run, ...bearing })).toMatchObject({
    state,
    text: expect.stringMatching(text),
  });
});
