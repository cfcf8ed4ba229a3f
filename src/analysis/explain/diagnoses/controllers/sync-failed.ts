import { groupBy, unique } from '../../../../base/collections.js';
import { firstLines, formatTime, listOf } from '../../../../base/words.js';
import type { Conclusion } from '../../../../model/finding/finding.js';
import type { JsonObject } from '../../../../model/manifest/json.js';
import { identityOf, isKind } from '../../../../model/manifest/object-ref.js';
import { Shape } from '../../../../model/schema/shape.js';
import {
  describeCommits,
  describeLastSyncs,
  failedSyncOf,
  type SyncOperation,
} from '../../../../sources/argocd/syncs.js';
import { isHookTask } from '../../../../sources/helm/hook-obstacle.js';
import { applicationOf } from '../../../../sources/releases/reconcilers.js';
import { nameObject } from '../../../drift/drift-report.js';
import { describeNextSync } from '../../../drift/outlook.js';
import type { WorkloadHealth } from '../../../health/health.js';
import { readHealth, readRemains } from '../../../health/read-health.js';
import { ownWords, quoteController } from '../../controllers/reported-errors.js';
import { failuresIn, type SyncFailure, writtenIn } from '../../controllers/sync-failures.js';
import { RETRY } from '../../failures/recovery.js';
import { perAnyRelease } from '../../observation/diagnosis.js';
import type { AnyObservation } from '../../observation/observation.js';
import type { Observer } from '../../observation/observer.js';
import { explainRefusal } from '../../refusals/explain-refusal.js';
import { clusterLookup } from '../../refusals/lookup.js';
import { parseRefusal } from '../../refusals/parse-refusal.js';
import type { Obstacle } from '../../refusals/refusal.js';
import { adviseOnHook, describeFate, problemEvidence } from '../../states/hook-words.js';

/** A failure, and what the cluster shows behind it. */
export interface TracedFailure extends SyncFailure {
  obstacle?: Obstacle;
  hook?: { live: JsonObject | undefined; health: WorkloadHealth | undefined; isUnreadable: boolean };
}

type Reading = Pick<Conclusion, 'code' | 'subject' | 'cause' | 'evidence' | 'advice'> & {
  problem: string;
  stands?: boolean;
};

const FAILURES_TRACED = 10;

/** A refused write and a failed hook are read as they are for Helm, and get the same codes. */
export const syncFailed = perAnyRelease({
  codes: { 'sync-failed': "An Application's last sync failed, and not on a refused write or a hook." },
  async observe(seen, observer): Promise<TracedFailure[]> {
    const operation = failedSyncOf(applicationOf(seen.release) ?? {});
    const failures = operation ? failuresIn(operation).slice(0, FAILURES_TRACED) : [];
    return Promise.all(failures.map((failure) => trace(failure, operation!, seen, observer)));
  },
  diagnose(seen, failures) {
    const application = applicationOf(seen.release) ?? {};
    const operation = failedSyncOf(application);
    if (!operation) return [];
    const readings =
      failures.length > 0 ? failures.map((each) => read(each, seen)) : [unexplained(operation.message, seen)];
    const distinct = [...groupBy(readings, ({ code, subject }) => `${code} ${subject}`).values()].map(
      ([first]) => first,
    );
    const isRetrying = operation.phase === 'Running';
    // A failure with no known cause may have passed, as a bad minute of the API server does.
    const mayPass = !isRetrying && distinct.every(({ stands, code }) => stands === false || code === 'sync-failed');
    return distinct.map(({ problem, stands, evidence, advice, ...reading }, index): Conclusion => ({
      ...reading,
      severity: 'warning',
      summary: `Argo CD ${stands === false ? 'failed to' : 'cannot'} sync ${describeCommits(operation.commits)}${problem}.`,
      evidence: unique([
        ...firstLines(evidence, 12),
        ...describeProgress(operation, seen),
        ...describeLastSyncs(application),
      ]),
      remedies: mayPass ? [RETRY] : [],
      advice:
        stands === false
          ? 'Kedge no longer sees that cause in the cluster.'
          : `${advice} To go back, revert the commit in Git.`.trim(),
      rulesOut: mayPass ? [] : [{ runbook: 'reconcile' }],
      explains: index > 0 ? [] : effectsOf(operation, seen),
      follows:
        reading.code === 'sync-failed' &&
        failures.some(({ ref }) => nameObject(ref, seen) === reading.subject && /^apps\//.test(ref.apiVersion))
          ? [{ code: 'workload-failing' }]
          : [],
    }));
  },
});

function describeProgress(operation: SyncOperation, seen: AnyObservation): string[] {
  const names = writtenIn(operation).map((ref) => nameObject(ref, seen));
  return [
    names.length > 0
      ? `The sync is partly applied. It did write ${listOf(names)}.`
      : "The sync's result shows no object as changed.",
    operation.phase === 'Running'
      ? `The sync began at ${formatTime(operation.startedAt)}, and Argo CD is at retry ${operation.retries}.`
      : `The sync ended at ${formatTime(operation.finishedAt)}. ${describeNextSync(seen.release.reconciler!)}`,
  ];
}

/** A sync that stops halfway leaves objects out of sync, and may leave a Service that selects pods to come. */
function effectsOf(operation: SyncOperation, seen: AnyObservation): Conclusion['explains'] {
  const services = writtenIn(operation).filter((ref) => isKind(ref, 'Service'));
  return [
    { code: 'out-of-sync' },
    ...services.map((ref) => ({ code: 'service-unreachable', subject: nameObject(ref, seen) })),
  ];
}

async function trace(
  failure: SyncFailure,
  { startedAt }: SyncOperation,
  seen: AnyObservation,
  { cluster, optional, scope }: Observer,
): Promise<TracedFailure> {
  const { ref, hookType, message } = failure;
  const { masker, now, release } = seen;
  const since = new Date(startedAt ?? now);
  if (hookType && isHookTask(ref)) {
    const found = await optional.read(
      cluster.get(ref).then((live) => ({ live })),
      `get ${ref.kind.toLowerCase()}s`,
      'say what happened to a hook',
    );
    const options = { masker, now, optional, logs: scope.single };
    const health = found?.live
      ? await readHealth(cluster, found.live, options)
      : await readRemains(cluster, ref, { ...options, since });
    return { ...failure, hook: { live: found?.live, health, isUnreadable: !found } };
  }
  const refusal = parseRefusal(ownWords(message), masker);
  if (!refusal) return failure;
  const {
    live,
    shape = Shape.unknown,
    problem,
  } = seen.objects.find((each) => identityOf(each.ref) === identityOf(ref)) ?? {};
  // The cluster keeps nothing of what was refused.
  const sides = { wanted: undefined, earlier: undefined, template: undefined };
  const target = { ref, shape, live, isUnread: !!problem, name: nameObject(ref, seen), ...sides };
  const lookup = clusterLookup(cluster, optional);
  const write = {
    namespace: release.namespace,
    target,
    source: 'the sync',
    deployedAt: since.getTime(),
    byController: true,
    masker,
    lookup,
  };
  return { ...failure, obstacle: await explainRefusal(refusal, write) };
}

function read({ ref, message, hookType, hook, obstacle }: TracedFailure, seen: AnyObservation): Reading {
  const name = nameObject(ref, seen);
  const says = `Argo CD says of ${name}: ${quoteController(message, seen.masker)}`;
  if (obstacle) {
    const { code, subject, cause, advice, stands, problem, evidence } = obstacle;
    return {
      code,
      subject,
      cause,
      advice,
      stands,
      problem: `: it failed on ${name}, because ${problem}`,
      evidence: [...evidence, says],
    };
  }
  if (!hook)
    return { ...unexplained(message, seen), subject: name, problem: `: it failed on ${name}`, evidence: [says] };
  return {
    code: 'hook-failed',
    subject: name,
    problem: `: its ${hookType} hook ${name} failed`,
    cause: `${name} ${describeFate(hook)}.`,
    evidence: [...problemEvidence(hook), says],
    advice: `${adviseOnHook({ ref, ...hook })} Once the cause is fixed, run reconcile, which runs the hook again.`,
  };
}

function unexplained(message: string, { masker }: AnyObservation): Reading {
  return {
    code: 'sync-failed',
    subject: 'last sync',
    problem: '',
    cause: "Kedge found no cause. Argo CD's error message is below.",
    evidence: [`Argo CD says: ${quoteController(message, masker)}`],
    advice: 'Fix the problem in the error message, and sync again.',
  };
}
