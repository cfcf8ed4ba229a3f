import { describe, expect, it } from 'vitest';
import { buildObservation } from '../../../lab/builders/observation.js';
import { toDriftReport } from '../../../src/analysis/drift/drift-report.js';
import { KedgeError } from '../../../src/base/errors.js';
import { configMap, deployment, secret, service } from '../../support/objects.js';

const web = deployment({}, { env: [{ name: 'MODE', value: 'safe' }], resources: { limits: { cpu: '0.5' } } });
const objects = [
  { ...web, spec: { ...web.spec, replicas: 2 } },
  service(),
  configMap({ mode: 'safe' }),
  secret({ password: 'quiet-harbour-4471' }),
];
const container = 'spec.template.spec.containers[name=web]';
const on = (object) => (field, value, by) => ({ object, field, value, by });
const [workload, balancer, settings] = ['Deployment/web', 'Service/web', 'ConfigMap/settings'].map(on);

async function judge({ applyMethod, recorded = objects, ...facts }) {
  return toDriftReport(await buildObservation({ revisions: [{ objects: recorded, applyMethod }], ...facts }), true);
}

describe('drift', () => {
  // prettier-ignore
  it.each([
    // what, the edit, the verdict, and what the next upgrade does client-side and server-side
    ['a changed value', settings('data.mode', 'fast'), { change: 'changed', recorded: 'safe', live: 'fast', by: 'kubectl-edit' }, 'revert', 'fail'],
    ['an added key', settings('data.debug', 'on'), { change: 'added', by: 'kubectl-edit' }, 'keep', 'keep'],
    ['a removed key, whose remover nobody knows', settings('data.mode'), { change: 'removed', by: null }, 'revert', 'revert'],
    ['an image', workload(`${container}.image`, 'web:2', 'kubectl-set'), { change: 'changed', by: 'kubectl-set' }, 'revert', 'fail'],
    ['an added variable', workload(`${container}.env[name=DEBUG]`, { name: 'DEBUG', value: '1' }), { change: 'added' }, 'keep', 'keep'],
    ['scaling by hand', workload('spec.replicas', 5, 'kubectl'), { recorded: 2, live: 5 }, 'revert', 'fail'],
    ['a value that a controller changed', settings('data.mode', 'fast', 'my-operator'), { by: 'my-operator' }, 'revert', 'fail'],
    ['a setting that a controller added', balancer('metadata.annotations["service.beta.kubernetes.io/internal"]', 'true', 'lb-controller'), { change: 'added' }, 'keep', 'keep'],
    ['a field that cannot change back', workload('spec.selector.matchLabels.app', 'other'), { oneWay: true }, 'fail', 'fail'],
  ])('%s', async (_name, edit, verdict, clientSide, serverSide) => {
    for (const [applyMethod, nextUpgrade] of Object.entries({ csa: clientSide, ssa: serverSide })) {
      const { state, drift } = await judge({ applyMethod, edits: [edit] });
      expect([applyMethod, state, drift]).toMatchObject([applyMethod, 'drifted', [{ object: edit.object, path: edit.field, nextUpgrade, ...verdict }]]);
    }
  });

  it('a missing object', async () => {
    expect((await judge({ applied: objects.slice(1) })).drift).toMatchObject([
      { object: 'Deployment/web', path: null, change: 'missing', nextUpgrade: 'revert' },
    ]);
  });

  it('fails the whole object when one of its fields conflicts', async () => {
    const edits = [workload(`${container}.image`, 'web:2'), workload(`${container}.env[name=MODE]`)];
    expect((await judge({ applyMethod: 'ssa', edits })).drift.map(({ nextUpgrade }) => nextUpgrade)).toEqual([
      'fail',
      'fail',
    ]);
  });

  it('says that a Secret changed, and not to what', async () => {
    const report = await judge({ edits: [on('Secret/login')('data.password', btoa('loud-harbour-1234'))] });
    expect(report.drift).toMatchObject([{ path: 'data.password', change: 'changed' }]);
    expect(JSON.stringify(report)).not.toMatch(
      new RegExp(`harbour|${btoa('loud-har').slice(0, 8)}|${btoa('quiet-har')}`),
    );
  });
});

describe('what a failed upgrade added', () => {
  const withPod = (pod, container) =>
    deployment({ nodeSelector: { pool: 'a' }, ...pod }, { args: ['-v'], ...container });
  const before = [withPod(), service({ selector: { app: 'web' } })];
  const pod = 'spec.template.spec';

  // prettier-ignore
  const additions = [
    ['a selector key', [before[0], service({ selector: { app: 'web', tier: 'new' } })], 'spec.selector.tier'],
    ['an item of a list without keys', [withPod({}, { args: ['-v', '--new'] }), before[1]], `${container}.args`],
    ['a plain field', [withPod({ priorityClassName: 'high' }), before[1]], `${pod}.priorityClassName`],
  ];

  it.each(additions)('is drift: %s', async (_what, applied, path) => {
    const failed = { objects: applied, status: 'failed' };
    for (const revisions of [
      [{ objects: before }, failed],
      [{ objects: before }, failed, { objects: before }],
    ])
      expect((await judge({ revisions, applied })).drift).toMatchObject([{ path, by: 'helm' }]);
  });

  it.each(additions)(
    'without a revision that has it, is drift only in a selector: %s',
    async (_what, applied, path) => {
      const revisions = [{ objects: before }, { objects: before, status: 'failed' }];
      expect((await judge({ revisions, applied })).state).toBe(path.includes('selector') ? 'drifted' : 'in-sync');
    },
  );
});

describe('no drift', () => {
  const job = { apiVersion: 'batch/v1', kind: 'Job', metadata: { name: 'once' }, spec: { ttlSecondsAfterFinished: 0 } };
  const rule = { kind: 'ConfigMap', field: 'data.mode', reason: 'load test' };

  // prettier-ignore
  it.each([
    ['an untouched release', {}, []],
    ['a server default', { edits: [workload('spec.revisionHistoryLimit', 10)] }, []],
    ['a quantity written another way', { edits: [workload(`${container}.resources.limits.cpu`, '500m')] }, []],
    ['a restart stamp', { edits: [workload('spec.template.metadata.annotations["kubectl.kubernetes.io/restartedAt"]', '2026-03-01')] }, []],
    ['scaling by the autoscaler', { edits: [workload('spec.replicas', 5, 'kube-controller-manager')] }, ['scaled by an autoscaler, as kube-controller-manager']],
    ["a count within an autoscaler's bounds", { edits: [workload('spec.replicas', 5)], autoscaler: 'ScaledObject/web' }, ['within the bounds of ScaledObject/web']],
    ["a controller's bookkeeping", { edits: [balancer('metadata.annotations["example.com/pool"]', 'a', 'lb-controller')] }, ['routine work of lb-controller']],
    ['a Job that cleans up after itself', { recorded: [job], applied: [] }, ['the chart asks for this Job to be deleted once it has finished']],
    ['what an ignore rule names', { edits: [settings('data.mode', 'fast')], config: { ignore: [rule] } }, ['ignore rule: load test']],
  ])('%s', async (_name, facts, reasons) => {
    const { state, drift, ignored } = await judge(facts);
    expect([state, drift, ignored.map(({ reason }) => reason)]).toEqual(['in-sync', [], reasons]);
  });

  it('ends with the ignore rule', async () => {
    const config = { ignore: [{ ...rule, until: '2020-01-01' }] };
    expect((await judge({ edits: [settings('data.mode', 'fast')], config })).state).toBe('drifted');
  });

  it('is never said of an object that could not be read', async () => {
    const reads = { 'Secret/login': { live: undefined, problem: new KedgeError('forbidden', 'No access.') } };
    expect(await judge({ reads })).toMatchObject({
      state: 'unreadable',
      drift: [],
      unreadable: [{ object: 'Secret/login', reason: 'No access.' }],
    });
  });
});
