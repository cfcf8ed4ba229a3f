import { ownershipConflict } from '../../../../src/analysis/explain/diagnoses/ownership-conflict.js';
import { configMap, secret } from '../../../support/objects.js';
import {
  after,
  before,
  errors,
  failedUpgrade,
  forbidden,
  hotfix,
  markedAs,
  observeFailed,
  PASSWORD,
} from './releases.js';
import { itIsQuietAbout, itReports, omits, says } from './table.js';

/** Every revision is server-side unless it says otherwise. */
async function diagnose(spec) {
  const revisions = spec.revisions.map((each) => ({ applyMethod: 'ssa', ...each }));
  return ownershipConflict.diagnose(...(await observeFailed({ ...spec, revisions })));
}

const deployed = { objects: before };
const edited = (edit, rest) => ({ revisions: [deployed], edits: [{ ...hotfix, ...edit }], ...rest });
const failed = (rest) => failedUpgrade(errors.conflict(), { edits: [hotfix], ...rest });
const ignoring = (rule) => ({ config: { ignore: [{ ...rule, reason: 'Tuned by hand' }] } });
const reclaim = 'reclaim-fields object=ConfigMap/settings';
const controller = 'kube-controller-manager';
const twoKeys = { revisions: [{ objects: [configMap({ mode: 'old', size: '1' })] }] };

// prettier-ignore
itReports(diagnose, {
  'a hand edit that the next upgrade will fail on': [edited(), { code: 'ownership-conflict', severity: 'warning', subject: 'ConfigMap/settings', summary: says('Upgrades fail', 'kubectl-edit owns data.mode'), evidence: says('hotfix', 'live', 'old', 'in revision 1'), remedies: [reclaim], advice: says("chart's values", '--force-conflicts') }],
  "a field that another manager owns at the chart's value": [edited({ value: 'old' }), { severity: 'warning', summary: says('An upgrade that changes data.mode'), remedies: [reclaim], advice: says('still succeed') }],
  "a controller's field only as information, with no remedy": [edited({ by: controller }), { severity: 'info', remedies: [], advice: says('Take data.mode out of the chart') }],
  "a hand edit beside a controller's field as a warning": [{ ...twoKeys, edits: [hotfix, { ...hotfix, field: 'data.size', by: controller }] }, { severity: 'warning', remedies: [reclaim], advice: says('Take data.size out') }],
  'an upgrade that failed on the conflict as critical': [failed(), { severity: 'critical', summary: says('owns data.mode, and the chart sets'), evidence: says('Revision 2 failed on this conflict', 'hotfix', 'new', 'in revision 2'), remedies: [reclaim] }],
    'what the failed upgrade changed as its evidence, with a way back and no finishing': [failed({ applied: [before[0], after[1], before[2]] }), { remedies: [reclaim, 'rollback to=1'], explains: [{ code: 'partly-applied' }], rulesOut: [{ runbook: 'finish-upgrade' }] }],
  "no failing upgrades once the owner has set the chart's value": [failed({ edits: [{ ...hotfix, value: 'new' }] }), { severity: 'warning', summary: says('An upgrade that changes data.mode') }],
  'that it cannot tell, when the object cannot be read': [failed({ reads: { 'ConfigMap/settings': { live: undefined, problem: forbidden } } }), { severity: 'warning', cause: says('cannot tell whether'), remedies: [] }],
  'a warning when the upgrade failed on something else': [failedUpgrade(errors.timeout, { edits: [hotfix] }), { severity: 'warning', evidence: omits('failed on this conflict') }],
  'a warning when an upgrade has succeeded since the conflict': [edited({}, { revisions: [...failed().revisions, deployed] }), { severity: 'warning', evidence: says('in revision 3') }],
  'a pasted conflict that names no object': [edited({}, { pastedError: 'Apply failed with 1 conflict: conflict with "kubectl-edit" using v1: .data.mode' }), { severity: 'critical' }],
  'a conflict that a pasted error names as critical': [edited({ value: 'old' }, { pastedError: errors.conflict() }), { severity: 'critical', summary: says('Upgrades fail'), evidence: says('The pasted error names'), remedies: [reclaim] }],
  'a pasted conflict on a field that no revision sets, by name': [edited({ field: 'data.extra' }, { pastedError: errors.conflict('data.extra') }), { remedies: [`${reclaim} field=data.extra`] }],
  'a warning when the pasted error is about another object': [edited({}, { pastedError: errors.conflict('data.mode', 'other/settings /v1, Kind=ConfigMap') }), { severity: 'warning' }],
  'a warning when the pasted field is garbled': [edited({}, { pastedError: errors.conflict('data..[') }), { severity: 'warning' }],
  'a conflict on an object that only the failed revision has': [failed({ from: [], applied: [after[0]] }), { severity: 'critical', subject: 'ConfigMap/settings' }],
  'a failed upgrade although a rule ignores the field': [failed(ignoring({ field: 'data.mode' })), { severity: 'critical' }],
  'no write while a revision is pending': [edited({}, { revisions: [deployed, { objects: after, status: 'pending-upgrade' }] }), { evidence: says('in revision 1'), remedies: [], advice: says('Once the release is deployed or failed') }],
  "a Secret's values masked": [edited({ object: 'Secret/login', field: 'data.key', value: btoa('changed') }, { revisions: [{ objects: [{ ...secret(), data: { key: btoa(PASSWORD) } }] }] }), { evidence: says('data.key is (masked) live, and (masked, changed) in revision 1') }],
});

// prettier-ignore
itIsQuietAbout(diagnose, {
  'a healthy release': { revisions: [deployed] },
  'a client-side release': edited({}, { revisions: [{ ...deployed, applyMethod: 'csa' }] }),
  'a release that went back to client-side': edited({}, { revisions: [deployed, { ...deployed, applyMethod: 'csa' }] }),
  'an uninstalled release': edited({}, { revisions: [deployed, { ...deployed, status: 'uninstalled' }] }),
  'a field that the chart does not set': edited({ field: 'data.extra' }),
  "a controller that agrees with the chart's value": edited({ value: 'old', by: controller }),
  'a manager that a rule ignores': edited({}, ignoring({ manager: 'kubectl-edit' })),
  'a failed conflict that has been settled since': failed({ edits: [] }),
  "another release's object": { revisions: [deployed], edits: [hotfix, markedAs('billing')] },
  'an object that is gone': edited({}, { applied: [] }),
});
