import { buildObservation } from '../../../../lab/builders/observation.js';
import { unreviewedChange } from '../../../../src/analysis/explain/diagnoses/unreviewed-change.js';
import { diffObjects } from '../../../../src/model/manifest/object-diff.js';
import { configMap, secret, service } from '../../../support/objects.js';
import { byFlux, PASSWORD } from './releases.js';
import { itIsQuietAbout, itReports, omits, says } from './table.js';

async function diagnose(spec) {
  const seen = await buildObservation(spec);
  return unreviewedChange.diagnose(seen, await diffObjects(seen.candidate, await seen.baseline.objects(), 'shop'));
}

const reviewed = (candidate, objects) => ({ candidate, revisions: [{ objects }] });
const ignoring = (rule, spec) => ({ ...spec, config: { ignore: [{ ...rule, reason: 'Set by the pipeline' }] } });
const [safe, fast] = [configMap({ mode: 'safe' }), configMap({ mode: 'fast' })];
const changed = reviewed([safe], [fast]);
const manyKeys = Object.fromEntries([...'abcdefghijklmnopqrst'].map((key) => [key, '1']));

// prettier-ignore
itReports(diagnose, {
  'a value that differs from the review': [changed, { code: 'unreviewed-change', severity: 'warning', subject: 'manifest', summary: says('Revision 1 has 1 change that'), evidence: says('ConfigMap/settings data.mode changed from', 'safe', 'fast'), remedies: [], advice: says('deploy the reviewed inputs.') }],
  'an object that was not reviewed': [reviewed([], [safe]), { evidence: says('ConfigMap/settings is in the record, but was not reviewed') }],
  'a reviewed object that was not deployed': [reviewed([safe], []), { evidence: says('was reviewed, but is not in the record') }],
  'harmful changes before the others': [reviewed([safe, service({ loadBalancerIP: '192.0.2.1' })], [fast, service()]), { summary: says('2 changes'), evidence: says('spec.loadBalancerIP removed', 'data.mode') }],
  'whole objects before harmless fields': [reviewed([safe], [fast, service()]), { evidence: says('Service/web', 'data.mode') }],
  'the full count, although the list is cut short': [reviewed([configMap({})], [configMap(manyKeys)]), { summary: says('20 changes'), evidence: omits('data.t ') }],
  'only what no rule ignores': [ignoring({ kind: 'Service' }, reviewed([safe], [fast, service()])), { summary: says('1 change '), evidence: omits('Service') }],
  'that the fix goes through Flux': [byFlux(changed), { advice: says('through Flux') }],
  "a Secret's values masked": [reviewed([secret({ key: PASSWORD })], [secret({ key: 'other' })]), { evidence: says('Secret/login', 'from (masked) to (masked, changed).') }],
});

itIsQuietAbout(diagnose, {
  'a deploy of what was reviewed': reviewed([safe], [safe]),
  'a field that a rule ignores': ignoring({ field: 'data.mode' }, changed),
  'an object that a rule ignores': ignoring({ kind: 'ConfigMap' }, reviewed([], [safe])),
  'a hand edit, which is drift': { ...reviewed([safe], [safe]), applied: [fast] },
});
