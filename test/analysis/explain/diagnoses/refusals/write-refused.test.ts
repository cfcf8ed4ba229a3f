import { writeRefused } from '../../../../../src/analysis/explain/diagnoses/refusals/write-refused.js';
import { traceFailure } from '../../../../../src/analysis/explain/refusals/refused-writes.js';
import { configMap, deployment, secret, service } from '../../../../support/objects.js';
import { inCluster, lookupOf, unanswered, webhook } from '../../refusals/lookup.js';
import {
  before,
  byFlux,
  claim,
  errors,
  failedUpgrade,
  forbidden,
  observeFailed,
  PASSWORD,
  withMetadata,
} from '../releases.js';
import { itIsQuietAbout, itReports, omits, says } from '../table.js';

async function diagnose({ cluster, ...spec }) {
  const [seen, failure] = await observeFailed(spec);
  return writeRefused.diagnose(seen, failure && { failure, refused: await traceFailure(failure, lookupOf(cluster)) });
}

const relabel = (object) => ({
  ...object,
  spec: { ...deployment({}, { image: 'web:2' }, { app: 'shop' }).spec, selector: { matchLabels: { app: 'shop' } } },
});
const relabelled = relabel(deployment());
const worker = withMetadata(deployment(), { name: 'worker' });
const selector = (rest, error = errors.selector) =>
  failedUpgrade(error, { from: [deployment()], to: [relabelled], ...rest });
const twoSelectors = (rest) =>
  selector(
    { from: [deployment(), worker], to: [relabelled, relabel(worker)], ...rest },
    `${errors.selector} && ${errors.selector.replaceAll('web', 'worker')}`,
  );
const frozen = (kind, name) =>
  `cannot patch "${name}" with kind ${kind}: ${kind} "${name}" is invalid: data: Forbidden: field is immutable when \`immutable\` is set`;
const fiveKeys = (value) => [{ ...configMap({ a: value, b: value, c: value, d: value, e: value }), immutable: true }];
const job = (image, status) => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { name: 'seed' },
  spec: { template: { spec: { containers: [{ name: 'seed', image }] } } },
  status,
});
const newImage = (status) =>
  failedUpgrade(
    'cannot patch "seed" with kind Job: Job.batch "seed" is invalid: spec.template: Invalid value: core.PodTemplateSpec{}: field is immutable',
    { from: [job('seed:1')], to: [job('seed:2')], applied: [job('seed:1', status)] },
  );
const variable = 'spec.template.spec.containers[name=web].env[name=API_TOKEN]';
const handSet = {
  object: 'Deployment/web',
  field: variable,
  value: { name: 'API_TOKEN', value: PASSWORD },
  by: 'kubectl-set',
};
const fromSecret = { name: 'API_TOKEN', valueFrom: { secretKeyRef: { name: 'login', key: 'token' } } };
const clash = (rest) =>
  failedUpgrade(
    'cannot patch "web" with kind Deployment: Deployment.apps "web" is invalid: spec.template.spec.containers[0].env[0].valueFrom: Invalid value: "": may not be specified when `value` is not empty',
    { from: [deployment()], to: [deployment({}, { env: [fromSecret] })], ...rest },
  );
const blocked = `cannot patch "settings" with kind ConfigMap: ${unanswered()} && cannot patch "web" with kind Deployment: ${unanswered()}`;
const overQuota =
  'failed to create resource: configmaps "flags" is forbidden: exceeded quota: team, requested: configmaps=1, used: configmaps=1, limited: configmaps=1';
const [recreate, rollback] = ['recreate object=Deployment/web', 'rollback to=1'];
const codes = (...names) => names.map((code) => ({ code }));

// prettier-ignore
itReports(diagnose, {
  'a changed selector': [selector(), { code: 'immutable-field', severity: 'warning', subject: 'Deployment/web', summary: says('Deploys are blocked', 'revision 2 failed on Deployment/web'), cause: says('spec.selector', 'Force does not help'), evidence: says('spec.selector', 'web', 'live', 'shop', 'in revision 2'), remedies: [recreate, rollback], advice: says('orphaned', 'keep the live value'), rulesOut: [{ runbook: 'finish-upgrade' }] }],
  'only the fields that were refused': [selector(), { evidence: omits('image') }],
  "the failure and its Service's outage as consequences": [selector({ from: [deployment(), service({ selector: { app: 'web' } })], to: [relabelled, service({ selector: { app: 'shop' } })] }), { explains: codes('immutable-field', 'partly-applied', 'upgrade-failed', 'service-unreachable') }],
  'no explanation of a failure that has another, unknown error too': [selector({}, `${errors.selector} && the moon is full`), { explains: codes('immutable-field', 'partly-applied') }],
  'two objects with one cause as one finding': [twoSelectors(), { subject: 'Deployment/web', remedies: [recreate, 'recreate object=Deployment/worker', rollback], explains: [{ subject: 'Deployment/web' }, { subject: 'Deployment/worker' }, {}, {}] }, { subject: 'Deployment/worker' }],
  'first the object that is still in the way': [twoSelectors({ applied: [relabelled, worker] }), { subject: 'Deployment/worker', remedies: ['recreate object=Deployment/worker'] }, { subject: 'Deployment/web', remedies: [] }],
  'that the upgrade can be finished once the object was created again': [selector({ applied: [relabelled] }), { summary: says('did not finish'), cause: says('does not need that change now'), remedies: ['finish-upgrade'], advice: says('No rollback', 'spec.selector'), rulesOut: [] }],
  'that the upgrade can be finished once the object is gone': [selector({ applied: [] }), { summary: says('Deployment/web is missing'), remedies: ['finish-upgrade', rollback], explains: codes('immutable-field', 'live-drift', 'partly-applied', 'upgrade-failed') }],
  'no verdict and no remedy for an unreadable object': [selector({ reads: { 'Deployment/web': { live: undefined, problem: forbidden } } }), { summary: says('Revision 2 failed'), evidence: says('compared no fields'), remedies: [] }],
  'no deletion of what Helm is told to keep': [selector({ from: [withMetadata(deployment(), { annotations: { 'helm.sh/resource-policy': 'keep' } })] }), { remedies: [rollback], advice: says('resource-policy: keep') }],
  'no deletion of a Job that is running': [newImage({ active: 1, ready: 1 }), { remedies: [rollback], advice: says('still running') }],
  'a Job whose pod never started': [newImage({ active: 1, ready: 0 }), { remedies: ['recreate object=Job/seed', rollback], advice: says('runs again') }],
  'a new cluster IP under force, and warns against deleting the Service': [failedUpgrade(errors.replaced('web', 'None'), { from: [service({ clusterIP: '10.0.0.1' })], to: [service({ clusterIP: 'None' })] }), { subject: 'Service/web', remedies: [rollback], advice: says('Do not delete the Service') }],
  "a claim's class, although the server only names its spec": [failedUpgrade(errors.replacedClaim, { from: [claim('fast')], to: [claim('slow')] }), { cause: says('changes spec.storageClassName'), remedies: [rollback], advice: says('Do not delete the claim') }],
  'no repair of a release that Flux deploys': [byFlux(selector()), { remedies: [], advice: says('keep the live value', 'deployed by Flux') }],
  'no more than four fields': [failedUpgrade(frozen('ConfigMap', 'settings'), { from: fiveKeys('1'), to: fiveKeys('2') }), { cause: says('immutable: true'), evidence: says('data.d is', '1 more.\nRevision 2 says') }],
  "a Secret's values masked": [failedUpgrade(frozen('Secret', 'login'), { from: [secret({ key: PASSWORD })], to: [secret({ key: 'other' })] }), { evidence: says('data.key is (masked) live, and (masked, changed) in revision 2') }],
  'a hand-set variable, masked, with its drift as a consequence': [clash({ edits: [handSet] }), { code: 'field-clash', summary: says('API_TOKEN', 'kubectl-set'), evidence: omits(PASSWORD), remedies: [`apply-field object=Deployment/web field=${variable}`, rollback], explains: [{}, { code: 'live-drift', subject: `Deployment/web ${variable}` }, {}, {}] }],
  'a clash that has been cleared': [clash(), { code: 'field-clash', summary: says('what blocked it is gone'), remedies: ['finish-upgrade', rollback] }],
  'no clash when the chart alone sets both fields': [clash({ to: [deployment({}, { env: [{ ...fromSecret, value: 'x' }] })] }), { code: 'object-rejected', remedies: [rollback], advice: says('Correct it') }],
  'one webhook that stops two objects once': [failedUpgrade(blocked, { cluster: [webhook()] }), { code: 'webhook-unavailable', summary: says('blocked', 'ConfigMap/settings and Deployment/web'), remedies: ['bypass-webhook object=ValidatingWebhookConfiguration/gate webhook=check.example.com', rollback] }],
  'finishing once the webhook is bypassed': [failedUpgrade(blocked, { cluster: [webhook({ failurePolicy: 'Ignore' })] }), { remedies: ['finish-upgrade', rollback] }],
  'the object that Helm 3 could not create and does not name': [failedUpgrade(`failed to create resource: ${unanswered()}`, { to: [...before, configMap({}, 'flags')] }), { summary: says('failed on ConfigMap/flags') }],
  'no guess between two such objects': [failedUpgrade(`failed to create resource: ${unanswered()}`, { to: [...before, configMap({}, 'flags'), secret({})] }), { summary: says('revision 2 failed, because') }],
  'the object that the server names by its resource': [failedUpgrade(overQuota, { to: [...before, configMap({}, 'flags'), secret({}, 'flags')], cluster: [inCluster('ResourceQuota', 'shop/team', { spec: { hard: { configmaps: '1' } }, status: { used: { configmaps: '1' } } })] }), { subject: 'ResourceQuota/team', summary: says('blocked', 'ConfigMap/flags') }],
  'an invalid value with the input that it came from': [failedUpgrade(errors.invalid, { from: [deployment()], to: [{ ...deployment(), spec: { ...deployment().spec, replicas: -1 } }], failed: { values: { replicas: -1 } } }), { code: 'object-rejected', evidence: says('spec.replicas', '-1', 'supplied value replicas') }],
});

itIsQuietAbout(diagnose, {
  'a healthy release': { revisions: [{ objects: before }] },
  'a timeout': failedUpgrade(errors.timeout),
  'a conflict over a field': failedUpgrade(errors.conflict()),
  'a cluster IP that only force blanked': failedUpgrade(errors.replaced()),
});
