import { expect } from 'vitest';
import { buildObservation } from '../../../../lab/builders/observation.js';
import { liveDrift } from '../../../../src/analysis/explain/diagnoses/live-drift.js';
import { deployment, secret, service } from '../../../support/objects.js';
import {
  after,
  before,
  byFlux,
  byOperator,
  errors,
  failedUpgrade,
  forbidden,
  halfway,
  hotfix,
  leftBehind,
  markedAs,
  PASSWORD,
} from './releases.js';
import { itIsQuietAbout, itReports, says } from './table.js';

const diagnose = async (spec) => liveDrift.diagnose(await buildObservation(spec));

const healthy = { revisions: [{ objects: before }] };
const edited = { ...healthy, edits: [hotfix] };
const editing = (object, field, value) => ({
  revisions: [{ objects: [object] }],
  edits: [{ object: `${object.kind}/${object.metadata.name}`, field, value }],
});
const ignoring = (rule) => ({ ...edited, config: { ignore: [{ ...rule, reason: 'Tuned by hand' }] } });
const [reapply, keepLive] = ['reapply', 'keep-live'].map((name) => `${name} object=ConfigMap/settings field=data.mode`);
const scaled = editing({ ...deployment(), spec: { ...deployment().spec, replicas: 2 } }, 'spec.replicas', 5);
const serverSide = { good: { applyMethod: 'ssa' }, failed: { applyMethod: 'ssa' }, edits: [hotfix] };
const ip = '192.0.2.1';

// prettier-ignore
itReports(diagnose, {
  'a hand edit, with both ways to end it': [edited, { code: 'live-drift', severity: 'warning', subject: 'ConfigMap/settings data.mode', state: 'hotfix', summary: says('hotfix', 'live', 'old', 'in the record'), cause: says('kubectl-edit'), evidence: says('revision 1', 'will revert it'), remedies: [reapply, keepLive], advice: '' }],
  'a missing object as critical': [{ ...healthy, applied: before.slice(1) }, { severity: 'critical', subject: 'ConfigMap/settings', state: 'absent', summary: says('not in the cluster'), remedies: ['reapply object=ConfigMap/settings'], advice: '' }],
  'a removed field, without guessing who removed it': [{ ...healthy, edits: [{ ...hotfix, value: undefined }] }, { severity: 'warning', summary: says('absent live'), cause: says('does not record who removed') }],
  'replicas that no autoscaler accounts for': [scaled, { subject: 'Deployment/web spec.replicas' }],
  'a scale to 0 as an outage': [{ ...scaled, edits: [{ ...scaled.edits[0], value: 0 }] }, { severity: 'critical', outage: true, summary: says('Outage', 'scaled to 0', '2 in the record') }],
  'what a pause holds back': [editing({ ...deployment(), status: { replicas: 1 } }, 'spec.paused', true), { severity: 'warning', summary: says('not rolled out', 'spec.paused') }],
  "a Secret's values masked": [editing(secret({ key: PASSWORD }), 'data.key', btoa('changed')), { state: expect.stringMatching(/^\(masked, changed\), written at \d{4}-/), summary: 'Secret/login data.key is (masked, changed) live, (masked) in the record.' }],
  'no repair of a record that Flux owns': [byFlux(edited), { remedies: [reapply], advice: says('HelmRelease or its source, in Git') }],
  'no repair of a record that an operator owns': [byOperator(edited), { remedies: [reapply] }],
  'no write while a revision is pending': [{ ...edited, revisions: [{ objects: before }, { objects: after, status: 'pending-upgrade' }] }, { remedies: [] }],
  'a hand edit beside a failed upgrade, with no repair of the record': [failedUpgrade(errors.timeout, { applied: after, edits: [hotfix] }), { subject: 'ConfigMap/settings data.mode', remedies: [reapply] }],
  'an edit beside the field that an upgrade conflicted on': [failedUpgrade(errors.conflict('data.other'), serverSide), { subject: 'ConfigMap/settings data.mode' }],
  'the other edit of an object that an upgrade conflicted on': [failedUpgrade(errors.conflict(), { ...serverSide, edits: [hotfix, { ...hotfix, field: 'data.extra' }] }), { subject: 'ConfigMap/settings data.extra' }],
  'an edit that an ignore rule does not match': [ignoring({ field: 'data.other' }), { code: 'live-drift' }],
});

// prettier-ignore
itIsQuietAbout(diagnose, {
  'a healthy release': healthy,
  'a field that a rule ignores': ignoring({ field: 'data.mode' }),
  'a manager that a rule ignores': ignoring({ manager: 'kubectl-*' }),
  'replicas under an autoscaler': { ...scaled, autoscaler: 'HorizontalPodAutoscaler/web' },
  'an object that could not be read': { ...healthy, reads: { 'Service/web': { live: undefined, problem: forbidden } } },
  'what a failed upgrade wrote': failedUpgrade(errors.invalid, { applied: halfway }),
  'the edit that ownership-conflict explains': failedUpgrade(errors.conflict(), serverSide),
  'the object that not-adoptable explains': { ...healthy, edits: [hotfix, markedAs('billing')] },
  'the object that removed-api explains': { ...healthy, reads: { 'Service/web': { live: undefined, unserved: { successor: undefined } } } },
  'the objects that left-by-uninstall explains': leftBehind,
  'an edit that puts a dropped field back': { revisions: [{ objects: [service({ loadBalancerIP: ip })] }, { objects: [service()] }], edits: [{ object: 'Service/web', field: 'spec.loadBalancerIP', value: ip }] },
});
