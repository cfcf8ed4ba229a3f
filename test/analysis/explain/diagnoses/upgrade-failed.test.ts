import { expect } from 'vitest';
import { buildAttempt } from '../../../../lab/builders/observation.js';
import { upgradeFailed } from '../../../../src/analysis/explain/diagnoses/upgrade-failed.js';
import { secret } from '../../../support/objects.js';
import {
  after,
  before,
  byFlux,
  byOperator,
  errors,
  failedUpgrade,
  forbidden,
  halfway,
  hook,
  hotfix,
  observeFailed,
  PASSWORD,
} from './releases.js';
import { rolledBack } from './states/releases.js';
import { itIsQuietAbout, itReports, omits, says } from './table.js';

async function diagnose(spec) {
  if (!spec.pastedError) return upgradeFailed.diagnose(...(await observeFailed(spec)));
  const { seen, attempt } = await buildAttempt(spec);
  return upgradeFailed.diagnose(seen, attempt);
}

const withReady = (ready, ingress = [{ ip: '192.0.2.1' }]) => [
  after[0],
  { ...after[1], status: { observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: ready } },
  { ...after[2], status: { loadBalancer: { ingress } } },
];

const described = (description) => failedUpgrade('', { failed: { description } });
const install = { objects: after, status: 'failed', description: `Release "web" failed: ${errors.invalid}` };

// prettier-ignore
itReports(diagnose, {
  'the object that Helm could not write': [failedUpgrade(errors.invalid), { code: 'upgrade-failed', severity: 'warning', subject: 'newest revision', summary: 'The upgrade to revision 2 failed.', cause: says('could not write Deployment/web'), evidence: says('must be greater than', 'No live object shows a change from revision 1'), remedies: ['rollback to=1'], advice: says('Fix the problem in the error message') }],
  'no claim that nothing changed when something did': [failedUpgrade(errors.invalid, { applied: halfway }), { evidence: `Revision 2 says: Upgrade "web" failed: ${errors.invalid}` }],
  'an error that it does not know': [failedUpgrade('quota exceeded'), { cause: says('found no cause'), evidence: says('quota exceeded') }],
  'a failure without a description': [described(''), { cause: says('found no cause'), evidence: says('records no reason') }],
  'a timeout, which finishing would not help': [failedUpgrade(errors.timeout, { applied: after }), { cause: says('stopped waiting'), remedies: ['rollback to=1'], advice: says('Look at the pods') }],
  "Helm 3's timeout": [failedUpgrade('timed out waiting for the condition'), { cause: says('stopped waiting') }],
  "Helm 4's timeout": [failedUpgrade('resource not ready, name: web, kind: Deployment, status: InProgress'), { cause: says('stopped waiting') }],
  "no blame on the pods for a webhook's timeout": [failedUpgrade('Internal error occurred: failed calling webhook "check.example.com": Post "https://check.shop.svc:443/": context deadline exceeded'), { cause: omits('ready'), advice: omits('pods') }],
  "no blame on the pods for a hook's timeout": [failedUpgrade('pre-upgrade hooks failed: timed out waiting for the condition', { failed: hook('pre-upgrade', 'Failed') }), { cause: omits('ready') }],
  'the workload that is still not ready': [failedUpgrade(errors.timeout, { applied: withReady(0) }), { cause: says('Still not ready: Deployment/web (0 of 1 pod ready)'), remedies: ['rollback to=1'] }],
  'a hook that the wait held back': [failedUpgrade(errors.timeout, { applied: withReady(0), failed: hook('post-upgrade') }), { evidence: says('did not run the post-upgrade hook Job/migrate') }],
  'a load balancer without an address, and no blame on the pods': [failedUpgrade(errors.timeout, { applied: withReady(1, []) }), { cause: says('Service/web (its load balancer has no address)'), advice: omits('pods'), remedies: ['rollback to=1'] }],
  'a timeout that has passed, with finishing first': [failedUpgrade(errors.timeout, { applied: withReady(1) }), { cause: says('have become ready since'), remedies: ['finish-upgrade', 'rollback to=1'] }],
  'an object that the chart renders twice': [failedUpgrade('configmaps "settings" already exists', { to: [after[0], after[0]] }), { cause: says('renders ConfigMap/settings twice') }],
  'the failure that a failed rollback followed': [{ revisions: [...failedUpgrade('no room').revisions, { objects: before, status: 'failed', description: 'Rollback "web" failed: refused' }] }, { evidence: says('Revision 3 says', 'refused', 'Revision 2 says', 'no room') }],
  'a failure that --atomic rolled back, when its error is pasted': [rolledBack(errors.invalid, { pasted: true }), { summary: says('revision 2 failed', 'rolled back in revision 3'), remedies: [], rulesOut: expect.arrayContaining([{ runbook: 'recreate' }]) }],
  'a cancelled pipeline, with finishing first': [failedUpgrade('context canceled'), { cause: says('told to stop'), remedies: ['finish-upgrade', 'rollback to=1'] }],
  'no finishing that would skip a hook': [failedUpgrade('context canceled', { failed: hook('post-upgrade') }), { remedies: ['rollback to=1'], advice: says('skipHooks=true', 'Job/migrate') }],
  'a rollback that timed out as a rollback': [failedUpgrade('', { failed: { description: `Release "web" failed: ${errors.timeout}`, info: { first_deployed: '2026-01-01T00:00:00Z' } } }), { summary: 'The rollback in revision 2 failed.' }],
  'what it left behind as its own evidence': [failedUpgrade(errors.invalid), { explains: [{ code: 'partly-applied' }] }],
  'a revision that unstick failed as unfinished': [described('Kedge unstick, run r1, by ann; was pending-upgrade'), { summary: says('is unfinished'), cause: says('stopped before it finished'), remedies: ['finish-upgrade', 'rollback to=1'] }],
  'a failed rollback as a rollback': [described('Rollback "web" failed: quota exceeded'), { summary: says('The rollback', 'failed') }],
  'a failed install, with what it created and no way back': [{ revisions: [install], applied: [after[0]] }, { summary: says('never deployed'), evidence: says('ConfigMap/settings (created)', 'Not applied: Deployment/web'), remedies: [] }],
  'a failed install that created nothing': [{ revisions: [install], applied: [] }, { evidence: omits('No live object shows') }],
  'a conflict that has been settled since': [failedUpgrade(errors.conflict()), { cause: says('conflict', 'no longer have that conflict'), remedies: ['finish-upgrade', 'rollback to=1'] }],
  'a settled conflict beside another error by that error': [failedUpgrade(`${errors.conflict()} && ${errors.invalid}`), { cause: says('could not write', 'Deployment/web'), remedies: ['rollback to=1'] }],
  'only the error that no other finding explains': [failedUpgrade(`${errors.replaced()} && ${errors.invalid}`), { cause: says('could not write Deployment/web.') }],
  'no remedy while an object cannot be read': [failedUpgrade(errors.timeout, { applied: after, reads: { 'Service/web': { live: undefined, problem: forbidden } } }), { remedies: [] }],
  'no repair of a record that Flux owns': [byFlux(failedUpgrade(errors.timeout)), { remedies: [], advice: 'The release is deployed by Flux. Fix it in the HelmRelease or its source, in Git.' }],
  'no repair of a record that an operator owns': [byOperator(failedUpgrade(errors.timeout)), { remedies: [], advice: says('shop/Memcached/web') }],
  "Helm's error with a Secret's value masked": [failedUpgrade(`refused ${PASSWORD}`, { to: [secret({ key: PASSWORD })] }), { evidence: says('refused (masked)') }],
});

itIsQuietAbout(diagnose, {
  'a healthy release': { revisions: [{ objects: before }] },
  'a failure that force-replace explains': failedUpgrade(errors.replaced()),
  'a failure that immutable-field explains': failedUpgrade(errors.selector),
  'a conflict that ownership-conflict explains': failedUpgrade(errors.conflict(), { edits: [hotfix] }),
});
