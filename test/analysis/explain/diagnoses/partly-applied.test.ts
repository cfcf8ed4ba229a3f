import { partlyApplied } from '../../../../src/analysis/explain/diagnoses/partly-applied.js';
import { configMap, deployment } from '../../../support/objects.js';
import {
  after,
  before,
  byFlux,
  errors,
  failedUpgrade,
  forbidden,
  halfway,
  hook,
  hotfix,
  observeFailed,
  outage,
} from './releases.js';
import { itIsQuietAbout, itReports, omits, says } from './table.js';

const diagnose = async (spec) => partlyApplied.diagnose(...(await observeFailed(spec)));

const mixed = (rest, error = errors.invalid) => failedUpgrade(error, { applied: halfway, ...rest });
const flags = (a, b) => [configMap({ a, b })];

// prettier-ignore
itReports(diagnose, {
  'which objects are new and which are old': [mixed(), { code: 'partly-applied', severity: 'warning', subject: 'objects', summary: says('mix of versions', 'revision 2 failed with 1 of 2 changed objects'), cause: says('Revision 1 is the last'), evidence: 'Updated to revision 2: ConfigMap/settings.\nStill as in revision 1: Deployment/web.', remedies: ['rollback to=1'], advice: '' }],
  'a timeout after every change went live': [mixed({ applied: after }, errors.timeout), { summary: says('all of its changes are live'), remedies: ['rollback to=1'] }],
  'no verdict on an object that cannot be read': [mixed({ reads: { 'Deployment/web': { live: undefined, problem: forbidden } } }), { summary: 'Revision 2 failed, but its changes are live in every object that could be read.', evidence: says('Could not be read: Deployment/web') }],
  'a forced upgrade, with finishing first': [mixed({}, errors.replaced()), { remedies: ['finish-upgrade', 'rollback to=1'] }],
  'an object that took only some of its changes': [mixed({ from: flags('1', '1'), to: flags('2', '2'), applied: flags('2', '1') }), { summary: says('0 of 1 changed object'), evidence: says('Different from both revisions: ConfigMap/settings (data.b)') }],
  'objects that were created, or not yet deleted': [mixed({ from: [deployment()], to: [after[0]] }), { evidence: says('ConfigMap/settings (created)', 'Deployment/web (not deleted)') }],
  'an outage first, as critical': [mixed({ outages: [outage] }), { severity: 'critical', summary: says('Outage: Service/web', 'mix of versions'), evidence: says(outage.evidence) }],
  'no outage that the immutable field already tells of': [mixed({ outages: [outage] }, errors.selector), { severity: 'warning', summary: omits('Outage') }],
  'that only Helm can run the hooks of a rollback': [mixed({ good: hook('pre-rollback') }), { remedies: [], advice: says('use helm rollback', 'Job/migrate') }],
  'no repair of a record that Flux owns': [byFlux(mixed()), { remedies: [], advice: says('The next successful deploy', 'deployed by Flux') }],
});

itIsQuietAbout(diagnose, {
  'a healthy release': { revisions: [{ objects: before }] },
  'a failure that changed nothing': mixed({ applied: before }),
  'a hand edit beside a failure that changed nothing': mixed({ applied: before, edits: [hotfix] }),
  'a failed install, which has no old version': { revisions: [{ objects: after, status: 'failed' }], applied: after },
});
