import { hookBlocked } from '../../../../../src/analysis/explain/diagnoses/states/hook-blocked.js';
import { errors } from '../releases.js';
import { itIsQuietAbout, itReports, says } from '../table.js';
import { ended, failedAt, hookOf, job, observeHooks, old, outOfMemory, running } from './releases.js';

const diagnose = async (spec) => hookBlocked.diagnose(...(await observeHooks(spec)));

const refused = (words) =>
  `pre-upgrade hooks failed: warning: Hook pre-upgrade app/templates/hook.yaml failed: ${words}`;
const TAKEN = refused('jobs.batch "migrate" already exists');
const kept = job('pre-upgrade', 'hook-succeeded');
const lives = [ended('Failed', old)];
const ssa = { applyMethod: 'ssa' };
const ofKind = (kind, name) => ({ ...job('pre-upgrade', 'hook-failed', name), apiVersion: 'v1', kind });
const liveOf = (kind, name) => ({ ...running({ ...old, name }), apiVersion: 'v1', kind });
const held = ended('Complete', { ...old, deletionTimestamp: old.creationTimestamp, finalizers: ['example.com/hold'] });

// prettier-ignore
itReports(diagnose, {
  "an old Job, its policy and why it failed": [failedAt(TAKEN, hookOf(kept), { lives, problem: outOfMemory }), { code: 'hook-blocked', subject: 'Job/migrate', summary: says('Deploys are blocked'), evidence: says('is hook-succeeded, without before-hook-creation', 'OOMKilled'), remedies: ['delete-hook object=Job/migrate'] }],
  "Helm 4's words for it": [failedAt(refused('Job.batch "migrate" is invalid: spec.template: Invalid value: {}: field is immutable'), hookOf(kept), { lives, failed: ssa }), { cause: says('applies the hook over the old Job'), remedies: ['delete-hook object=Job/migrate'] }],
  'an old failure that Helm 4 took for a new one': [failedAt('pre-upgrade hooks failed: resource Job/shop/migrate not ready. status: Failed', hookOf(kept), { lives, failed: ssa }), { remedies: ['delete-hook object=Job/migrate'] }],
  'every old object, of any kind': [failedAt(TAKEN, [hookOf(ofKind('ServiceAccount', 'runner')), hookOf(kept, '')], { lives: [...lives, liveOf('ServiceAccount', 'runner')] }), { remedies: ['delete-hook object=ServiceAccount/runner', 'delete-hook object=Job/migrate'] }],
  'no deletion of a claim': [failedAt(TAKEN, hookOf(ofKind('PersistentVolumeClaim', 'data')), { lives: [liveOf('PersistentVolumeClaim', 'data')] }), { remedies: [], advice: says('would lose data') }],
  'the finalizer that holds one': [failedAt('pre-upgrade hooks failed: context deadline exceeded', hookOf(job(), ''), { lives: [held] }), { cause: says('finalizer'), evidence: says('example.com/hold'), remedies: [] }],
  'that the object has gone since': [failedAt(TAKEN, hookOf(kept)), { summary: says('is gone now'), remedies: [], advice: says('Deploy again') }],
  'no claim that an unreadable object has gone': [failedAt(TAKEN, hookOf(kept), { lives: null }), { summary: says('Deploys are blocked'), remedies: [] }],
});

// prettier-ignore
itIsQuietAbout(diagnose, {
  'a hook that ran and failed': failedAt('pre-upgrade hooks failed: job migrate failed', hookOf(kept), { lives: [ended('Failed')], failed: ssa }),
  'an old Job that Helm deletes first': failedAt(errors.invalid, hookOf(job(), 'Succeeded'), { lives }),
});
