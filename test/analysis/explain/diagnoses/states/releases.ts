import { buildAttempt } from '../../../../../lab/builders/observation.js';
import { recordedRuns, withLive } from '../../../../../src/analysis/explain/states/hook-runs.js';
import { before, failedUpgrade } from '../releases.js';

export const job = (event = 'pre-upgrade', policy, name = 'migrate') => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { name, annotations: { 'helm.sh/hook': event, 'helm.sh/hook-delete-policy': policy } },
});

export const hookOf = (body, phase = 'Failed', rest = {}) => ({
  kind: body.kind,
  name: body.metadata.name,
  events: body.metadata.annotations['helm.sh/hook'].split(','),
  path: 'app/templates/hook.yaml',
  manifest: JSON.stringify(body),
  phase,
  ...rest,
});

/** A hook's live Job, made by the revision itself unless `metadata` says otherwise. */
export const running = (metadata = {}) => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { name: 'migrate', creationTimestamp: '2026-03-01T12:00:00Z', ...metadata },
});
export const ended = (type, metadata) => ({ ...running(metadata), status: { conditions: [{ type, status: 'True' }] } });
export const old = { creationTimestamp: '2026-02-01T12:00:00Z' };

const problem = (reason, summary, rest) => ({ reason, summary, evidence: [`Pod/migrate-x: ${summary}.`], ...rest });
export const outOfMemory = problem('out-of-memory', 'container task ran out of memory (OOMKilled)');
export const noImage = problem('image-pull', 'container task cannot pull image task:2');
export const noSettings = problem('missing-config', 'container task needs ConfigMap/extra', {
  culprit: 'ConfigMap/extra',
});

/** The revision's hooks beside `lives`, or beside nothing readable where that is null. Each Job has `problem` and `pods`. */
export function runsOf(revision, seen, { lives = [], problem, pods = [] }) {
  return recordedRuns(revision, seen).map((recorded) => {
    const instances = lives?.filter(({ metadata }) => metadata.name === recorded.ref.name);
    const run = withLive(recorded, instances, revision);
    const isComplete = run.live?.status?.conditions[0].type === 'Complete';
    const state = problem ? 'failing' : isComplete ? 'ready' : 'under-way';
    const health = { state, problems: problem ? [problem] : [], pods: { current: pods, old: [], terminating: [] } };
    return { ...run, health: run.ref.kind === 'Job' && (run.live || problem) ? health : undefined };
  });
}

/** The arguments of a diagnosis of hooks. */
export async function observeHooks(spec) {
  const { seen, attempt } = await buildAttempt(spec);
  return [seen, { ...attempt, runs: runsOf(attempt.revision, seen, spec) }];
}

export const failedAt = (error, hooks, { failed, ...rest } = {}) =>
  failedUpgrade(error, { failed: { hooks: [hooks].flat(), ...failed }, ...rest });

/** Revision 2 failed with `error`, and revision 3 rolled it back. */
export const rolledBack = (error, { pasted, rollback } = {}) => ({
  revisions: [...failedUpgrade(error).revisions, { objects: before, description: 'Rollback to 1', ...rollback }],
  pastedError:
    pasted && `Error: UPGRADE FAILED: release web failed, and has been rolled back due to atomic being set: ${error}`,
});

export const NAME_IN_USE = 'Error: INSTALLATION FAILED: cannot re-use a name that is still in use';
export const NONE_DEPLOYED = 'Error: UPGRADE FAILED: "web" has no deployed releases';
