import { hookFailed } from '../../../../../src/analysis/explain/diagnoses/states/hook-failed.js';
import { configMap } from '../../../../support/objects.js';
import { after, byFlux, errors } from '../releases.js';
import { itIsQuietAbout, itReports, omits, says } from '../table.js';
import {
  ended,
  failedAt,
  hookOf,
  job,
  noImage,
  noSettings,
  observeHooks,
  old,
  outOfMemory,
  running,
} from './releases.js';

const diagnose = async (spec) => hookFailed.diagnose(...(await observeHooks(spec)));

const FAILED = 'pre-upgrade hooks failed: job migrate failed: BackoffLimitExceeded';
const LATE = 'pre-upgrade hooks failed: timed out waiting for the condition';
const died = (body = job(), rest) =>
  failedAt(FAILED, hookOf(body), { lives: [ended('Failed')], problem: outOfMemory, ...rest });
const late = (rest, body = job()) => failedAt(LATE, hookOf(body), { lives: [running()], ...rest });
const started = [{ status: { containerStatuses: [{ state: { running: {} } }] } }];
const kept = job('pre-upgrade', 'hook-succeeded');

// prettier-ignore
itReports(diagnose, {
  'why its pod died, and that nothing else changed': [died(), { code: 'hook-failed', subject: 'Job/migrate', summary: says('pre-upgrade hook Job/migrate', 'before the upgrade changed any object'), cause: says('failed', 'OOMKilled'), evidence: says('Pod/migrate-x', 'app/templates/hook.yaml'), remedies: [], advice: says('memory limit'), rulesOut: [{ runbook: 'finish-upgrade' }] }],
  'what is live without a post-upgrade hook': [died(job('post-upgrade'), { applied: after }), { summary: says("run without the hook's work"), remedies: ['rollback to=1'] }],
  'a pod that never started': [late({ problem: noImage }), { cause: says('stopped waiting', 'cannot pull'), advice: says("Correct the hook's image") }],
  'a need that the chart meets only after its hooks': [late({ problem: noSettings, to: [configMap({}, 'extra')] }), { advice: says('creates ConfigMap/extra only after', 'hook-weight') }],
  'a hook that is still at work': [late({ pods: started }), { cause: says('is still running'), advice: says('kubectl -n shop logs job/migrate', 'longer --timeout') }],
  'a hook that completed too late': [late({ lives: [ended('Complete')] }), { cause: says('has completed'), advice: says('longer --timeout') }],
  'the policy that removed the evidence': [died(job('pre-upgrade', 'hook-failed'), { lives: [], problem: undefined }), { cause: 'Job/migrate is gone.', evidence: says('hook-failed has removed Job/migrate', 'events are gone too'), advice: says('take hook-failed out') }],
  'what the events of a removed hook say': [died(job('pre-upgrade', 'hook-failed'), { lives: [], problem: noImage }), { cause: says('is gone, but', 'cannot pull'), evidence: says('Only its events') }],
  'no claim about a hook that cannot be read': [died(job(), { lives: null, problem: undefined }), { cause: says('could not be read'), evidence: omits('removed') }],
  'that its Job will block the next deploy': [died(kept), { evidence: says('without before-hook-creation', 'blocks the next deploy'), remedies: ['delete-hook object=Job/migrate'] }],
  'no deletion of a Job that is at work': [late({ pods: started }, kept), { remedies: [], advice: says('Wait until Job/migrate has ended') }],
  'the deletion of a Job that never started': [late({ problem: noImage }, kept), { remedies: ['delete-hook object=Job/migrate evenIfRunning=true'] }],
  'no block by a Job that is named again each time': [died(kept, { good: { hooks: [hookOf(job('pre-upgrade', 'hook-succeeded', 'migrate-x'), '')] } }), { remedies: [], evidence: omits('blocks') }],
  'a hook that the server refused': [failedAt('pre-upgrade hooks failed: warning: Hook pre-upgrade app/templates/hook.yaml failed: denied', hookOf(job())), { cause: says('could not create Job/migrate') }],
  'a hook that failed after Helm was killed': [died(job(), { failed: { description: 'Kedge unstick, run r1, by ann; was pending-upgrade', hooks: [hookOf(job(), 'Running')] } }), { cause: says('OOMKilled') }],
  'where to fix it under Flux': [byFlux(died()), { advice: says('in Git') }],
});

// prettier-ignore
itIsQuietAbout(diagnose, {
  'a failed helm test': failedAt(errors.invalid, hookOf(job('test')), { lives: [ended('Failed')] }),
  'a hook that succeeded': failedAt(errors.invalid, hookOf(job(), 'Succeeded')),
  'a run that a rollback copied from an older record': failedAt('', hookOf(job('pre-rollback'), 'Failed', { startedAt: old.creationTimestamp }), { failed: { description: 'Rollback "web" failed: no' } }),
  'a hook that an old Job blocked': failedAt('pre-upgrade hooks failed: warning: Hook pre-upgrade a failed: jobs.batch "migrate" already exists', hookOf(kept), { lives: [ended('Failed', old)] }),
});
