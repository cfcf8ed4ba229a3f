import { expect, it } from 'vitest';
import { describeError } from '../../../../src/base/errors.js';
import { assertDeletionHelps, describePodDeletion } from '../../../../src/remediation/actions/edits/pod-deletion.js';

const NOW = Date.parse('2026-03-02T08:00:00Z');
const pod = (name, ready, metadata = {}, phase = 'Running') => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name, namespace: 'shop', uid: name, ...metadata },
  spec: { nodeName: 'n1' },
  status: { phase, conditions: [{ type: 'Ready', status: ready ? 'True' : 'False' }] },
});
const owner = (kind, spec = {}, apiVersion = 'apps/v1') => ({ apiVersion, kind, metadata: { name: 'db' }, spec });
const among = (...current) => ({ pods: { current, old: [] }, problems: [] });
const dying = (time, seconds) => ({ deletionTimestamp: `2026-03-02T${time}Z`, deletionGracePeriodSeconds: seconds });

// prettier-ignore
it.each([
  ['within its grace period', dying('08:00:20', 30), 'Its grace period ends at 2026-03-02 08:00:20 UTC'],
  ['held by a finalizer', { ...dying('07:00:00', 0), finalizers: ['a/b'] }, 'held by the finalizer a/b'],
  ['on a lost node', dying('07:00:00', 30), /ended 60 minutes ago, and node n1 has not confirmed.*may still run\. Once/],
  ['on a lost node, with a finalizer', { ...dying('07:00:00', 30), finalizers: ['a/b'] }, /node n1 has not confirmed.*also has the finalizer a\/b/],
  ['of a StatefulSet on a lost node', { ...dying('07:00:00', 30), ownerReferences: [{ kind: 'StatefulSet' }] }, 'can corrupt its data'],
  ['that is static', { annotations: { 'kubernetes.io/config.mirror': 'x' } }, 'static pod'],
])('refuses to delete a pod %s', async (_name, metadata, expected) => {
  const refused = Promise.resolve().then(() => assertDeletionHelps('Pod/db-1', pod('db-1', false, metadata), NOW));
  expect(await refused.catch(describeError)).toMatch(expected);
});

const crash = { decisive: true, template: 'current', pods: ['db-1'], summary: 'it crashes' };

// prettier-ignore
it.each([
  ['no owner', {}, 'nothing replaces it'],
  ["an operator's", { owner: owner('Cluster', {}, 'example.com/v1') }, 'cannot tell whether it makes a new one'],
  ['a ready sibling', { owner: owner('Deployment'), health: among(pod('db-0', true)) }, /^Deployment\/db makes a new pod at once/],
  ['a sibling that goes too', { owner: owner('Deployment'), health: among(pod('db-0', true)), deleted: ['db-0'] }, /^Downtime/],
  ['pods that cannot be listed', { owner: owner('Deployment'), health: { problems: [] } }, /^Deployment\/db makes/],
  ['an unready predecessor', { owner: owner('StatefulSet'), health: among(pod('db-0', false)) }, 'does not replace Pod/db-1 while Pod/db-0 is not ready'],
  ['one in a parallel StatefulSet', { owner: owner('StatefulSet', { podManagementPolicy: 'Parallel' }), health: among(pod('db-0', false)) }, 'same name and claims'],
  ['a broken template', { owner: owner('Deployment'), health: { problems: [crash] } }, 'may have the same problem: it crashes'],
  ['a Job', { owner: owner('Job', {}, 'batch/v1') }, 'counts this as a failed try'],
  ['an end', { owner: owner('Deployment'), pod: pod('db-1', false, {}, 'Failed') }, 'only clears it away'],
])('warns of a pod with %s', (_name, deletion, expected) => {
  const name = ({ kind, metadata }) => `${kind}/${metadata.name}`;
  expect(describePodDeletion({ pod: pod('db-1', true), deleted: [], name, ...deletion }).join(' ')).toMatch(expected);
});
