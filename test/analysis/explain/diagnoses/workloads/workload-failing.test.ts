import { expect } from 'vitest';
import { buildAttempt, buildObservation } from '../../../../../lab/builders/observation.js';
import { workloadFailing } from '../../../../../src/analysis/explain/diagnoses/workloads/workload-failing.js';
import { assessWorkload } from '../../../../../src/analysis/health/assess.js';
import { isPodReady, isWorkload } from '../../../../../src/analysis/health/workload.js';
import { configMap, deployment, secret, service } from '../../../../support/objects.js';
import {
  ago,
  condition,
  crashing,
  ended,
  exited,
  now,
  pod,
  pullFails,
  ready,
  replicaSet,
  running,
  starting,
  unschedulable,
  waiting,
} from '../../../health/pods.js';
import { byFlux, errors, PASSWORD, withMetadata } from '../releases.js';
import { itIsQuietAbout, itReports, omits, says } from '../table.js';

/** `pods` has the statuses of each workload's pods, by the revision whose template made them, or under `live`. */
async function diagnose({ pods, status, ...spec }) {
  const isSettled = !['failed', 'pending-upgrade'].includes(spec.revisions.at(-1).status);
  const { seen, attempt } = isSettled
    ? { seen: await buildObservation(spec) }
    : await buildAttempt({ applied: spec.revisions.at(-1).objects, ...spec });
  const objects = attempt?.objects ?? seen.objects;
  const workloads = objects
    .filter(({ ref, live }) => isWorkload(ref) && live)
    .map(({ ref, shape, live: body }) => {
      const templateOf = (key) =>
        (spec.revisions[key - 1]?.objects.find(({ metadata }) => metadata.name === ref.name) ?? body).spec.template;
      const children = [...new Set([...Object.keys(pods), 'live'])].map((key) => replicaSet(templateOf(key), key));
      const made = Object.entries(pods).flatMap(([key, statuses]) =>
        statuses.map((each, index) => pod(templateOf(key), each, `${ref.name}-${key}-${index}`, key)),
      );
      const counts = { replicas: made.length, readyReplicas: made.filter(isPodReady).length };
      const live = {
        ...body,
        status: { observedGeneration: 1, updatedReplicas: pods.live?.length, ...counts, ...status },
      };
      const health = assessWorkload({ live, pods: made, children, events: [] }, { masker: seen.masker, now });
      return { ref, shape, live, name: `${ref.kind}/${ref.name}`, health };
    });
  return workloadFailing.diagnose(seen, { workloads, attempt, unserved: new Set() });
}

const deployed = (minutes) => ({ info: { last_deployed: ago(minutes) } });
const revision = (objects, values, more) => ({ objects, values, ...deployed(5), ...more });
const web = (tag, container, podSpec) => deployment(podSpec, { image: `web:${tag}`, ...container });
const tagged = (tag, more) => revision([web(tag)], { tag }, more);
const upgrade = (pods, more, spec) => ({ revisions: [tagged('1.0'), tagged('2.0', more)], pods, ...spec });
/** Two revisions that differ in the container. */
const change = (from, to, values, pods) => ({
  revisions: [revision([web('1.0', from)]), revision([web('1.0', to)], values)],
  pods,
});
const withObjects = (map, { revisions, ...spec }) => ({
  ...spec,
  revisions: revisions.map((each, index) => ({ ...each, objects: map(each.objects, index) })),
});
const asKind = (kind, spec, apiVersion = 'apps/v1') => withObjects(([first]) => [{ ...first, kind, apiVersion }], spec);

const stuck = { 1: [ready()], live: [crashing()] };
const down = { live: [crashing()] };
const timedOut = (error = errors.timeout) => ({ status: 'failed', description: `Upgrade "web" failed: ${error}` });
const rolledOut = {
  conditions: [
    condition('Progressing', 'True', {
      reason: 'NewReplicaSetAvailable',
      message: 'ReplicaSet "web-live" has successfully progressed.',
    }),
  ],
};
const noSecret = waiting('CreateContainerConfigError', 'secret "login" not found');
const needsLogin = { envFrom: [{ secretRef: { name: 'login' } }] };
const imageEdit = {
  object: 'Deployment/web',
  field: 'spec.template.spec.containers[name=web].image',
  value: 'web:typo',
  by: 'kubectl-set',
};
const limit = (memory) => ({ resources: { limits: { memory } } });
const including = (...items) => expect.arrayContaining(items);
const failedWait = [{ code: 'upgrade-failed' }, { code: 'partly-applied' }];

// prettier-ignore
itReports(diagnose, {
  'a stuck rollout, with the value that began it': [upgrade(stuck), { code: 'workload-failing', severity: 'warning', subject: 'Deployment/web', summary: says('is stuck', 'Old pods still serve'), cause: says('exit code 1', 'CrashLoopBackOff', 'Revision 2', 'from web:1.0 to web:2.0', 'supplied value tag'), remedies: ['rollback to=1'] }],
  'an outage': [upgrade(down), { severity: 'critical', outage: true, summary: 'Outage: Deployment/web has no ready pod.' }],
  'no claim that old pods serve when they crash too': [upgrade({ 1: [crashing()], live: [crashing()] }), { outage: true, remedies: [], advice: says('revision 1 has pods of Deployment/web that fail too') }],
  'no claim that old pods serve when their Service has left them': [{ revisions: [revision([web('1.0'), service({ selector: { app: 'web' } })]), revision([deployment({}, { image: 'web:2.0' }, { app: 'web', tier: 'new' }), service({ selector: { tier: 'new' } })])], pods: stuck }, { summary: says('get no traffic from Service/web'), explains: [{ code: 'service-unreachable', subject: 'Service/web' }] }],
  'a first install, with the value that names the image': [{ revisions: [tagged('1.0')], pods: { live: [pullFails] } }, { cause: says('installed this way in revision 1', 'supplied value tag'), remedies: [] }],
  "a first install, with the chart's default": [{ revisions: [revision([web('1.0')], {}, { defaults: { tag: '1.0' } })], pods: { live: [pullFails] } }, { cause: says('default of chart app 1.0.0 for tag') }],
  'a new chart as the input': [{ revisions: [revision([web('1.0')]), revision([web('2.0')], undefined, { chartVersion: '2.0.0' })], pods: stuck }, { cause: says('chart changed from 1.0.0 to 2.0.0') }],
  'the change that decides the reason, among others': [change(limit('1Gi'), { ...limit('32Mi'), image: 'web:2.0' }, { memory: '32Mi' }, { live: [crashing(ended(137, 'OOMKilled'))] }), { cause: says('from 1Gi to 32Mi', 'supplied value memory'), evidence: says('also changed', 'image') }],
  'an added variable, with its value': [change({}, { env: [{ name: 'MODE', value: 'turbo' }] }, { mode: 'turbo' }, stuck), { cause: says('env[name=MODE].value to turbo', 'supplied value mode') }],
  'an added password, masked': [change({}, { env: [{ name: 'DB_PASSWORD', value: PASSWORD }] }, {}, stuck), { cause: says('env[name=DB_PASSWORD].value to (masked') }],
  'a change of a ConfigMap that the pods read': [withObjects((objects, index) => [...objects, configMap({ mode: `v${index}` })], change(...Array(2).fill({ envFrom: [{ configMapRef: { name: 'settings' } }] }), {}, down)), { cause: says('Revision 2 changed data.mode of ConfigMap/settings'), remedies: ['rollback to=1'] }],
  'a Secret that a revision removed': [withObjects((objects, index) => (index ? objects : [...objects, secret({ key: PASSWORD })]), change(needsLogin, needsLogin, {}, { live: [noSecret] })), { cause: says('Revision 2 removed Secret/login'), remedies: ['rollback to=1'] }],
  'the rollout that needs an extra pod, where there is no room for one': [upgrade({ 1: [ready()], live: [unschedulable('1 Insufficient cpu')] }), { cause: says('Revision 2 changed', 'image'), advice: says('extra pods'), remedies: ['rollback to=1'] }],
  'the revision that began it, not a later one that kept it': [{ revisions: [tagged('1.0'), tagged('2.0'), revision([web('2.0'), configMap({})], { tag: '2.0' })], pods: down }, { cause: says('Revision 2 changed'), remedies: ['rollback to=1'], advice: says('revision 2 gives Deployment/web the same pods') }],
  'a second bad try, with a way back past the first': [{ revisions: ['1.0', '2.0', '3.0'].map((tag) => tagged(tag)), pods: stuck }, { cause: says('Revision 3', 'from web:2.0 to web:3.0', 'supplied value tag'), remedies: ['rollback to=1'] }],
  'one finding for workloads that share a cause': [withObjects(([first]) => [first, withMetadata(first, { name: 'worker' })], upgrade(down)), { summary: 'Outage: Deployment/web and Deployment/worker have no ready pod.', remedies: ['rollback to=1'] }],

  'a hand edit, which a rollback is not for': [upgrade({ 2: [ready()], live: [pullFails] }, deployed(2000), { edits: [imageEdit] }), { cause: says('An edit by kubectl-set', 'to web:typo'), remedies: [`reapply object=Deployment/web field=${imageEdit.field}`], explains: [{ code: 'live-drift' }, { code: 'ownership-conflict' }] }],
  'no hiding of a conflict over another edit': [upgrade({ 2: [ready()], live: [pullFails] }, deployed(2000), { edits: [imageEdit, { object: 'Deployment/web', field: 'spec.selector.matchLabels.app', value: 'shop' }] }), { explains: [{ code: 'live-drift' }] }],
  'the deploy, not the edit that tried to repair it': [upgrade({ 1: [ready()], live: [pullFails] }, deployed(2000), { edits: [imageEdit] }), { cause: says('Revision 2'), remedies: ['rollback to=1'] }],
  'a Secret that was deleted by hand': [{ revisions: [revision([web('1.0', needsLogin), secret({ key: PASSWORD })])], applied: [web('1.0', needsLogin)], pods: { live: [noSecret] } }, { cause: says('removed Secret/login, outside any deploy'), remedies: ['reapply object=Secret/login'] }],

  'no rollback for an image that went after it had rolled out': [upgrade({ live: [pullFails] }, {}, { status: rolledOut }), { cause: says('No deploy has changed the failing part since revision 2'), remedies: [] }],
  'no rollback for a missing Secret that both revisions need': [change(needsLogin, { ...needsLogin, image: 'web:2.0' }, {}, { 1: [ready()], live: [noSecret] }), { cause: says('No deploy has changed the failing part'), remedies: [] }],
  'no rollback when the crashes began long after the deploy': [upgrade({ live: [{ ...crashing(), startTime: ago(600) }] }, deployed(600)), { cause: says('No deploy'), remedies: [] }],
  'no rollback when other pods of the template have worked for hours': [upgrade({ live: [{ ...ready(600), age: 600 }, crashing()] }, deployed(600)), { cause: says('No deploy'), remedies: [] }],
  'no blame on an image that the old pods run too': [{ revisions: [tagged('1.0'), tagged('2.0'), tagged('2.0')], edits: [{ object: 'Deployment/web', field: 'spec.template.metadata.annotations.restartedAt', value: 'now' }], pods: { 3: [ready()], live: [crashing()] } }, { cause: says('No deploy'), remedies: [] }],
  'no rollback while Helm is still waiting': [upgrade(stuck, { status: 'pending-upgrade' }), { remedies: [], advice: says('while revision 2 is pending-upgrade') }],
  'no rollback of a record that Flux owns': [byFlux(upgrade(stuck)), { remedies: [], advice: says('Flux') }],
  'no rollback of a Job, which cannot change': [asKind('Job', upgrade({ live: [exited('Failed', ended(1))] }, {}, { status: { conditions: [condition('Failed', 'True')] } }), 'batch/v1'), { summary: 'Job/web failed.', remedies: [], advice: says('delete it') }],

  'a failed --wait as its evidence, which finishing would not help': [upgrade(stuck, timedOut(), { pastedError: `Error: UPGRADE FAILED: ${errors.timeout}` }), { explains: failedWait, rulesOut: including({ runbook: 'finish-upgrade' }), answers: [says(errors.timeout)], remedies: ['rollback to=1'] }],
  "Helm 4's wait for it": [upgrade(stuck, timedOut('resource Deployment/shop/web not ready. status: InProgress')), { explains: failedWait }],
  "no part in Helm 4's wait for another object": [upgrade(stuck, timedOut('resource Deployment/shop/web-api not ready. status: InProgress')), { explains: [] }],
  "no part in a hook's timeout": [upgrade(stuck, timedOut('post-upgrade hooks failed: timed out waiting for the condition')), { explains: [] }],
  'a probe that may still pass, once Helm has given up on it': [withObjects((objects, index) => (index ? [web('1.0', { readinessProbe: { tcpSocket: { port: 81 } } })] : objects), upgrade({ 1: [ready()], live: [running(0.5)] }, timedOut())), { cause: says('readiness probe (port 81)'), advice: says('longer --timeout'), explains: failedWait }],
  'no say in how an unrelated failed upgrade is settled': [{ revisions: [tagged('1.0'), revision([web('1.0'), configMap({})], {}, timedOut(errors.invalid))], pods: down }, { explains: [], rulesOut: [] }],

  "a StatefulSet's broken pod, which will outlast the fix": [asKind('StatefulSet', upgrade({ live: [pullFails] })), { remedies: ['rollback to=1'], advice: says('does not replace a pod', 'replace-stuck-pods') }],
  'that pod once the template is fixed': [asKind('StatefulSet', upgrade({ 1: [pullFails] })), { cause: says('web:1.0', 'template of revision 1'), remedies: ['replace-stuck-pods object=StatefulSet/web'] }],
  'no replacing of a pod that would come back the same': [asKind('StatefulSet', change(needsLogin, { ...needsLogin, image: 'web:2.0' }, {}, { 1: [noSecret] })), { cause: omits('changed since'), remedies: [] }],
});

itIsQuietAbout(diagnose, {
  'ready pods': upgrade({ live: [ready()] }),
  'a rollout under way': upgrade({ 1: [ready()], live: [starting] }),
  'a fix under way': upgrade({ 1: [crashing()], live: [starting] }),
  'a failed --wait whose pods have become ready': upgrade({ live: [ready()] }, timedOut()),
});
