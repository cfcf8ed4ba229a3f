import { immutableField } from '../../../../src/analysis/explain/diagnoses/immutable-field.js';
import { configMap, deployment, secret, service } from '../../../support/objects.js';
import {
  before,
  byFlux,
  claim,
  errors,
  failedUpgrade,
  forbidden,
  observeFailed,
  outage,
  PASSWORD,
} from './releases.js';
import { itIsQuietAbout, itReports, omits, says } from './table.js';

const diagnose = async (spec) => immutableField.diagnose(...(await observeFailed(spec)));

const relabelled = deployment({}, { image: 'web:2' }, { app: 'shop' });
relabelled.spec.selector.matchLabels.app = 'shop';
const selector = (rest, error = errors.selector) =>
  failedUpgrade(error, { from: [deployment()], to: [relabelled], ...rest });
const frozen = (kind, name) =>
  `cannot patch "${name}" with kind ${kind}: ${kind} "${name}" is invalid: data: Forbidden: field is immutable when \`immutable\` is set`;
const fiveKeys = (value) => [configMap({ a: value, b: value, c: value, d: value, e: value })];

// prettier-ignore
itReports(diagnose, {
  'a changed selector': [selector(), { code: 'immutable-field', severity: 'warning', subject: 'Deployment/web', summary: says('Deploys are blocked', 'revision 2 failed on Deployment/web'), cause: says('spec.selector', 'Force does not help'), evidence: says('spec.selector', 'web', 'live', 'shop', 'in revision 2'), remedies: ['rollback to=1'], advice: says('keep the live value', 'give the Deployment a new name') }],
  'only the fields that were refused': [selector(), { evidence: omits('image') }],
  'a Service left without pods as critical': [selector({ outages: [outage] }), { severity: 'critical', summary: says('Outage: Service/web now matches no pods', 'Deployment/web'), evidence: says(outage.evidence) }],
  'each refused object, and the outage once': [selector({ outages: [outage] }, `${errors.selector} && ${frozen('ConfigMap', 'settings')}`), { subject: 'Deployment/web', severity: 'critical' }, { subject: 'ConfigMap/settings', severity: 'warning', evidence: omits(outage.evidence) }],
  'that the upgrade can be finished once the object was created anew': [selector({ applied: [relabelled] }), { summary: says('unfinished'), cause: says('does not need that change now'), remedies: ['finish-upgrade'], advice: says('No rollback', 'spec.selector') }],
  'that the upgrade can be finished once the object is gone': [selector({ applied: [] }), { remedies: ['finish-upgrade', 'rollback to=1'] }],
  'an unreadable object as still blocking, with no remedy': [selector({ reads: { 'Deployment/web': { live: undefined, problem: forbidden } } }), { summary: says('blocked'), remedies: [] }],
  'a new cluster IP under force, and warns against deleting the Service': [failedUpgrade(errors.replaced('web', 'None'), { from: [service({ clusterIP: '10.0.0.1' })], to: [service({ clusterIP: 'None' })] }), { subject: 'Service/web', advice: says('Do not delete the Service') }],
  "a claim's class, although the server only names its spec": [failedUpgrade(errors.replacedClaim, { from: [claim('fast')], to: [claim('slow')] }), { cause: says('changes spec.storageClassName'), advice: says('Do not delete the claim') }],
  'no repair of a record that Flux owns': [byFlux(selector()), { remedies: [], advice: says('deployed by Flux') }],
  'no more than four fields': [failedUpgrade(frozen('ConfigMap', 'settings'), { from: fiveKeys('1'), to: fiveKeys('2') }), { evidence: says('data.d is', 'in revision 2.\nRevision 2 says') }],
  "a Secret's values masked": [failedUpgrade(frozen('Secret', 'login'), { from: [secret({ key: PASSWORD })], to: [secret({ key: 'other' })] }), { evidence: says('data.key is (masked) live, and (masked) in revision 2') }],
});

itIsQuietAbout(diagnose, {
  'a healthy release': { revisions: [{ objects: before }] },
  'an invalid value in a field that may change': failedUpgrade(errors.invalid),
  'a cluster IP that only force blanked': failedUpgrade(errors.replaced()),
});
