import { buildAttempt, buildObservation } from '../../../../lab/builders/observation.js';
import { stuckPending } from '../../../../src/analysis/explain/diagnoses/stuck-pending.js';
import { after, before, byFlux, byOperator, byTerraform, forbidden, halfway } from './releases.js';
import { ended, hookOf, job, noImage, outOfMemory, running, runsOf } from './states/releases.js';
import { itIsQuietAbout, itReports, omits, says } from './table.js';

async function diagnose({ hooks = [], run, ...spec }) {
  const { seen, attempt } = await buildAttempt(spec);
  const [lastHook] = runsOf(attempt.revision, seen, spec);
  return stuckPending.diagnose(seen, { ...attempt, hooks, run, lastHook });
}

const atHook = (operation, rest) => ({
  revisions: [
    { objects: before },
    { status: `pending-${operation}`, hooks: [hookOf(job(`pre-${operation}`), 'Running')] },
  ],
  ...rest,
});

const pending = (rest) => ({
  revisions: [{ objects: before }, { objects: after, status: 'pending-upgrade', description: 'Preparing upgrade' }],
  ...rest,
});

// prettier-ignore
itReports(diagnose, {
  'a pending upgrade, without claiming that Helm is dead': [pending(), { code: 'stuck-pending', severity: 'warning', subject: 'newest revision', summary: says('revision 2 is pending-upgrade'), cause: says('either still running or was killed'), remedies: ['unstick'], advice: says('Before you mark it as failed, make sure', 'Do not delete the record') }],
  'how far it got': [pending({ applied: halfway }), { evidence: says('2026-03-01', 'Preparing upgrade', 'Updated to revision 2: ConfigMap/settings', 'Still as in revision 1: Deployment/web') }],
  'a pending install': [{ revisions: [{ objects: after, status: 'pending-install' }] }, { summary: says('revision 1 is pending-install'), evidence: says('Not applied'), remedies: ['unstick'] }],
  'a running hook, and offers no write': [pending({ hooks: ['Job/migrate'] }), { cause: says('still running: Job/migrate'), remedies: [], advice: says('Wait') }],
  'why a hook hangs': [atHook('upgrade', { hooks: ['Job/migrate'], lives: [running()], problem: noImage }), { cause: says('pre-upgrade hook Job/migrate has not finished', 'cannot pull'), remedies: [], advice: says("Correct the hook's image", 'delete Job/migrate and run unstick') }],
  'a rollback that its failed hook left pending': [atHook('rollback', { lives: [ended('Failed')], problem: outOfMemory, pastedError: 'Error: job migrate failed: BackoffLimitExceeded' }), { cause: says('OOMKilled', 'leaves the rollback pending'), remedies: ['unstick'], answers: [says('BackoffLimitExceeded')] }],
  'a pending install as what holds the name': [{ revisions: [{ status: 'pending-install' }], pastedError: 'Error: cannot re-use a name that is still in use' }, { answers: [says('still in use')] }],
  'hooks that cannot be read, and offers no write': [pending({ hooks: forbidden }), { remedies: [], advice: says('cannot tell whether a hook', forbidden.message) }],
  'an open Kedge run, to be resumed': [pending({ run: { id: 'r1', hasEnded: false } }), { cause: says('run r1', 'has not ended'), evidence: omits('cannot resume'), remedies: [], advice: says('kedge runs r1 -n shop', 'kedge resume r1 -n shop') }],
  'a Kedge run that cannot be resumed': [pending({ run: { id: 'r1', hasEnded: true } }), { evidence: says('r1', 'cannot resume'), remedies: ['unstick'] }],
  'no repair of a record that Flux owns': [byFlux(pending()), { remedies: [], advice: says('deployed by Flux') }],
  'no repair of a record that an operator owns': [byOperator(pending()), { remedies: [], advice: says('shop/Memcached/web') }],
  'a repair under Terraform, which does not watch the record': [byTerraform(pending()), { remedies: ['unstick'] }],
});

itIsQuietAbout(async (spec) => stuckPending.diagnose(await buildObservation(spec), undefined), {
  'a release with no pending revision': { revisions: [{ objects: before }] },
});
