import { expect, it } from 'vitest';
import { KedgeError } from '../../../src/base/errors.js';
import { OptionalReads } from '../../../src/platform/kube/optional-reads.js';
import { configMap, deployment, secret } from '../../support/objects.js';
import { at, buildTraces, linesOf, timelineOf } from './support.js';

const revisions = [
  { objects: [deployment(), configMap({ mode: 'safe' }), secret({ password: 'quiet-harbour-4471' })] },
];
const mode = (by, value = 'fast') => ({ object: 'ConfigMap/settings', field: 'data.mode', value, by });
const inWeb = (field, value, by) => ({ object: 'Deployment/web', field, value, by });
const tell = async (edits, options) => timelineOf(await buildTraces({ revisions, edits }), options);

it.each([
  [mode('k9s'), 'ConfigMap/settings edited with k9s. data.mode is now fast, deployed as safe.'],
  [mode('Terraform'), 'ConfigMap/settings edited with Terraform. data.mode is now fast, deployed as safe.'],
  [mode('kedge'), 'ConfigMap/settings edited by Kedge. data.mode is now fast, deployed as safe.'],
  [
    inWeb('spec.template.spec.containers[name=web].env', [{ name: 'DEBUG', value: 'on' }], 'kubectl-set'),
    'Deployment/web edited with kubectl-set. containers[name=web].env[name=DEBUG].value is now on, which is not in what was deployed.',
  ],
  [
    inWeb('spec.template.metadata.annotations["kubectl.kubernetes.io/restartedAt"]', 'now', 'kubectl-rollout'),
    'Deployment/web restarted with kubectl-rollout.',
  ],
])('tells an edit with its tool: %j', async (edit, summary) => {
  expect(linesOf(await tell([edit]))).toEqual([`15:30 ${summary}`]);
});

it.each([
  mode('helm-controller'),
  mode('argocd-controller'),
  mode('cert-manager-cainjector'),
  inWeb('spec.replicas', 7, 'kube-controller-manager'),
  inWeb('metadata.annotations["kubernetes.io/change-cause"]', 'why', 'kubectl-annotate'),
])('leaves out %j', async (edit) => {
  expect((await tell([edit])).events).toEqual([]);
});

it('leaves out an edit that is outside the window', async () => {
  expect((await tell([mode()], { window: { since: at('15:31'), until: Infinity } })).events).toEqual([]);
});

it('lets an ignore rule hide a program that it names, but never a person', async () => {
  const ignore = [
    { manager: '*', reason: 'routine' },
    { kind: 'ConfigMap', reason: 'tolerated' },
  ];
  expect((await tell([mode('tuner')], { ignore })).events).toEqual([]);
  expect((await tell([mode('tuner')], { ignore: ignore.slice(1) })).events).toHaveLength(1);
  expect((await tell([mode('kubectl-edit')], { ignore })).events).toHaveLength(1);
});

it('masks secrets, and free text for a reader who may see none', async () => {
  const edits = [
    { object: 'Secret/login', field: 'data.password', value: btoa('calm-meadow-9921') },
    mode(undefined, 'use calm-meadow-9921 from now on'),
  ];
  const shown = JSON.stringify(await tell(edits));
  expect(shown).toContain('from now on');
  expect(shown).not.toMatch(new RegExp(`meadow|harbour|${btoa('calm-meadow-9921')}`));
  expect(JSON.stringify(await tell(edits, { reader: { readsFreeText: false } }))).not.toContain('from now on');
});

it('gives no time to a scaling or a deletion, since Kubernetes records none', async () => {
  const traces = await buildTraces({ revisions, edits: [inWeb('spec.replicas', 0, 'kubectl')] });
  const entry = traces.objects[0].live.metadata.managedFields.find(({ manager }) => manager === 'kubectl');
  Object.assign(entry, { subresource: 'scale', time: undefined });
  traces.objects[1].live = undefined;
  const { events, undated } = await timelineOf(traces);
  expect(events).toEqual([]);
  expect(undated.map(({ summary }) => summary)).toEqual([
    expect.stringContaining('Deployment/web scaled with kubectl: spec.replicas is now 0'),
    'ConfigMap/settings is in revision 1, and not in the cluster.',
  ]);
});

it('takes a forbidden object as optional, and any other failure as unread', async () => {
  const traces = await buildTraces({ revisions });
  Object.assign(traces.objects[0], { live: undefined, problem: new KedgeError('forbidden', 'No.') });
  Object.assign(traces.objects[1], { live: undefined, problem: new KedgeError('unreachable', 'Timed out.') });
  const optional = new OptionalReads();
  expect(await timelineOf(traces, { optional })).toMatchObject({ undated: [], unread: ['Timed out.'] });
  expect(optional.notes()).toEqual([expect.stringContaining('get Deployment')]);
});
