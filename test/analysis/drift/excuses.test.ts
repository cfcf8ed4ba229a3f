import { expect, it } from 'vitest';
import { observeState } from '../../../lab/builders/recorded-state.js';
import { formatPath } from '../../../src/model/manifest/field-path.js';

const fieldsOf = ({ drift }) => drift.map(({ object, path }) => (path ? formatPath(path) : object.ref.kind));

it.each(['flux-drift-rules', 'argocd-drifted'])(
  '%s: a rule for replicas hides a count, but not a scale to 0',
  async (incident) => {
    expect(fieldsOf(await observeState(incident))).not.toContain('spec.replicas');
    expect(fieldsOf(await observeState(incident, { Deployment: { 'spec.replicas': 0 } }))).toContain('spec.replicas');
  },
);

it('does not let a rule hide a missing object', async () => {
  const edits = { Service: null, HelmRelease: { 'spec.driftDetection.ignore': [{ paths: [''] }] } };
  expect(fieldsOf(await observeState('flux-drift-rules', edits))).toEqual(['Service']);
});

it.each([
  ['2026-03-02T08:05:00Z', false],
  ['2026-03-02T07:00:00Z', true],
])('believes a verdict of Synced from %s only if it came after the edit', async (reconciledAt, isDrift) => {
  const Application = { 'status.reconciledAt': reconciledAt, 'status.resources[kind=Deployment].status': 'Synced' };
  const fields = fieldsOf(await observeState('argocd-drifted', { Application }));
  expect(fields.includes('spec.template.spec.containers[name=app].image')).toBe(isDrift);
});

it("does not repeat as Argo CD's verdict what Kedge has set aside", async () => {
  const managedFields = [
    {
      manager: 'kube-controller-manager',
      operation: 'Update',
      subresource: 'scale',
      fieldsV1: { 'f:spec': { 'f:replicas': {} } },
    },
  ];
  const Deployment = { 'spec.replicas': 7, 'metadata.managedFields': managedFields };
  const Application = { 'status.resources[kind=Deployment].status': 'OutOfSync' };
  expect(fieldsOf(await observeState('argocd-synced', { Application }))).toEqual(['Deployment']);
  expect(fieldsOf(await observeState('argocd-synced', { Application, Deployment }))).toEqual([]);
});
