import { buildObservation } from '../../../../lab/builders/observation.js';
import { notAdoptable } from '../../../../src/analysis/explain/diagnoses/not-adoptable.js';
import { refusal } from '../../../../src/base/errors.js';
import { refOf } from '../../../../src/model/manifest/object-ref.js';
import { configMap, secret } from '../../../support/objects.js';
import { before, PASSWORD, withMetadata } from './releases.js';
import { itIsQuietAbout, itReports, omits, says } from './table.js';

async function diagnose({ live, verdict = {}, later = [] }) {
  const seen = await buildObservation({ revisions: [{ objects: before }, ...later] });
  return notAdoptable.diagnose(seen, live ? [{ ref: refOf(live), live, verdict }] : []);
}

const existing = (object, metadata) =>
  withMetadata(object, { namespace: 'shop', creationTimestamp: '2026-02-01T09:00:00Z', ...metadata });
const ofBilling = {
  labels: { 'app.kubernetes.io/managed-by': 'Helm' },
  annotations: { 'meta.helm.sh/release-name': 'billing', 'meta.helm.sh/release-namespace': 'shop' },
};
const writer = (manager, subresource) => ({ manager, operation: 'Update', subresource, fieldsV1: {} });
const flags = configMap({}, 'flags');
const byHand = existing(flags, { managedFields: [writer('kubectl-create'), writer('reporter', 'status')] });
const taken = existing(before[0], ofBilling);
const listed = { listedBy: 'shop/billing', refusal: refusal('Billing lists it.', 'Drop it from one chart.') };
const later = [{ status: 'pending-upgrade' }];

// prettier-ignore
itReports(diagnose, {
  'an object that was made by hand': [{ live: byHand }, { code: 'not-adoptable', severity: 'critical', subject: 'ConfigMap/flags', summary: says('deploy fails', 'ConfigMap/flags already exists'), cause: says('only if it has the ownership label'), evidence: says('must be web', 'must be shop', 'must be Helm', '2026-02-01', 'written by kubectl-create.'), remedies: ['adopt-object object=ConfigMap/flags'], advice: says('Adopt it only if', 'uninstall deletes it') }],
  'the marks of a release that no longer lists the object': [{ live: existing(flags, ofBilling) }, { severity: 'critical', summary: says('deploy fails'), cause: says('release shop/billing'), evidence: omits('managed-by'), remedies: ['adopt-object object=ConfigMap/flags'] }],
  'no adoption of an object that another release lists': [{ live: existing(flags, ofBilling), verdict: listed }, { cause: says('shop/billing has it too'), evidence: omits('Billing lists it'), remedies: [], advice: 'Drop it from one chart.' }],
  'any other reason to refuse': [{ live: byHand, verdict: { refusal: refusal('It is being deleted.', 'Wait.') } }, { evidence: says('being deleted'), remedies: [], advice: 'Wait.' }],
  'commands in place of a write while a revision is pending': [{ live: byHand, later }, { remedies: [], advice: says('kubectl annotate ConfigMap/flags -n shop --overwrite meta.helm.sh/release-name=web meta.helm.sh/release-namespace=shop', 'kubectl label', 'managed-by=Helm') }],
  'commands without a namespace for a cluster-scoped object': [{ live: { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', metadata: { name: 'reader' } }, later }, { evidence: omits('written by'), advice: says('kubectl annotate ClusterRole/reader --overwrite') }],
  "its own object with another release's marks as a warning": [{ live: taken }, { severity: 'warning', summary: says("in this release's record", 'shop/billing'), remedies: ['adopt-object object=ConfigMap/settings'], advice: says('does not list it') }],
  'an object in two releases as critical': [{ live: taken, verdict: listed }, { severity: 'critical', summary: says('shop/billing too', 'overwrite it or delete it'), remedies: [], advice: 'Drop it from one chart.' }],
  'an unmarked object that the record has at an older API version': [{ live: existing(before[0]) }, { severity: 'critical', summary: says('deploy fails') }],
  "nothing of a Secret's contents": [{ live: existing(secret({ key: PASSWORD })) }, { subject: 'Secret/login', evidence: omits(PASSWORD) }],
});

itIsQuietAbout(diagnose, { 'a release whose objects all bear its marks': {} });
