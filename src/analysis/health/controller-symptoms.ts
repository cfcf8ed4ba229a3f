import { describeDuration } from '../../base/words.js';
import { dig, type JsonObject, textAt } from '../../model/manifest/json.js';
import { eventsAbout, standingEvent } from './events.js';
import { DEADLINE_MS, PATIENCE_MS, type ProblemReason, type Symptom } from './health.js';
import type { Circumstances } from './snapshot.js';
import { podCounts } from './status.js';
import { conditionOf, isTerminating, jobFailure, numberAt, objectName, statusLags, timeAt } from './workload.js';

/** What admission says, and who is speaking. `$1` is the name that the pattern captures. */
const REFUSALS: [RegExp, ProblemReason, culprit: string | undefined, words: string][] = [
  [/exceeded quota: ([\w.-]+)/, 'quota', 'ResourceQuota/$1', 'would exceed ResourceQuota/$1'],
  [/failed quota: ([\w.-]+)/, 'quota', 'ResourceQuota/$1', 'lack the requests or limits that ResourceQuota/$1 demands'],
  [
    /violates PodSecurity "([\w:.]+)"/,
    'pod-security',
    'PodSecurity $1',
    'violate the namespace\'s PodSecurity level "$1"',
  ],
  [
    /usage per (?:Container|Pod) is|limit to request ratio per/,
    'limit-range',
    'LimitRange',
    "break the namespace's LimitRange",
  ],
  [
    /serviceaccount "([\w.-]+)" not found/,
    'service-account',
    'ServiceAccount/$1',
    'need ServiceAccount/$1, which does not exist',
  ],
  [/admission webhook "([\w.-]+)" denied/, 'webhook', 'webhook $1', 'are denied by the admission webhook $1'],
  [
    /failed calling webhook "([\w.-]+)"/,
    'webhook',
    'webhook $1',
    'need the admission webhook $1, which does not answer',
  ],
  [
    /ValidatingAdmissionPolicy '([\w.-]+)'/,
    'pod-refused',
    'ValidatingAdmissionPolicy/$1',
    'are denied by ValidatingAdmissionPolicy/$1',
  ],
  [
    /no PriorityClass with name ([\w.-]+)/,
    'pod-refused',
    'PriorityClass/$1',
    'need PriorityClass/$1, which does not exist',
  ],
  [
    /RuntimeClass "([\w.-]+)" not found/,
    'pod-refused',
    'RuntimeClass/$1',
    'need RuntimeClass/$1, which does not exist',
  ],
];

/** A namespace that is still being set up, or a write that lost a race. */
const PASSING =
  /serviceaccount "default" not found|status unknown for quota|Operation cannot be fulfilled|already exists/;

/** A controller's complaint that the API server refuses what it creates. */
export function refusalSymptom(
  speaker: string,
  message: string,
  since: number,
  { now, pods, quote }: Circumstances,
): Symptom {
  const [pattern, reason = 'pod-refused', culprit, words = 'are refused by the API server'] =
    REFUSALS.find(([each]) => each.test(message)) ?? [];
  const named = (text: string): string => quote(text.replace('$1', pattern?.exec(message)?.[1] ?? ''));
  // A pod counts against the quota until it has gone.
  const mayPass = PASSING.test(message) || (/exceeded quota/.test(message) && pods.some(isTerminating));
  return {
    reason,
    decisive: !mayPass,
    overdue: now - since > (pods.some(isTerminating) ? DEADLINE_MS : PATIENCE_MS),
    culprit: culprit && named(culprit),
    summary: `new ${speaker.startsWith('CronJob/') ? 'Jobs' : 'pods'} ${named(words)} (FailedCreate)`,
    evidence: [`${speaker}: ${quote(message)}`],
  };
}

/** Whether the controller has fewer pods than it wants, so that it may have been refused one. */
export function lacksPods(live: JsonObject): boolean {
  if (live.kind === 'CronJob') return true;
  if (live.kind === 'Job') return !conditionOf(live, 'Complete', 'True') && numberAt(live, 'status', 'active') === 0;
  if (live.kind === 'Pod' || live.kind === 'Deployment') return false;
  const { wanted, all, updated } = podCounts(live);
  // A DaemonSet that surges keeps its old pods meanwhile. One that is refused its first pod may write no status.
  return (
    all < wanted || (live.kind === 'DaemonSet' && (updated < wanted || !dig(live, 'status', 'observedGeneration')))
  );
}

/** What a workload's controller reports. `replicaSet` is a Deployment's current one. */
export function controllerSymptoms(
  live: JsonObject,
  replicaSet: JsonObject | undefined,
  circumstances: Circumstances,
): Symptom[] {
  const { now, since, quote } = circumstances;
  const speaker = `${textAt(live, 'kind')}/${objectName(live)}`;
  const symptoms: Symptom[] = [];
  const events = eventsAbout(live, circumstances.events).filter(({ last }) => last >= since);
  const refused = lacksPods(live) ? standingEvent(events, ['FailedCreate'], ['SuccessfulCreate']) : undefined;
  if (refused) symptoms.push(refusalSymptom(speaker, refused.message, refused.first, circumstances));

  const failed = live.kind === 'Job' && jobFailure(live);
  if (failed) symptoms.push(jobFailedSymptom(speaker, textAt(failed, 'reason'), textAt(failed, 'message'), quote));
  if (live.kind === 'Pod' && textAt(live, 'status', 'phase') === 'Failed')
    symptoms.push(
      jobFailedSymptom(speaker, textAt(live, 'status', 'reason'), textAt(live, 'status', 'message'), quote),
    );
  if (live.kind !== 'Deployment' || statusLags(live)) return symptoms;

  // The Deployment's copy of this condition may be that of an older ReplicaSet.
  const failure = conditionOf(replicaSet ?? live, 'ReplicaFailure', 'True');
  if (failure && failure.reason !== 'FailedDelete') {
    const began = timeAt(failure, 'lastTransitionTime');
    const symptom = refusalSymptom(speaker, textAt(failure, 'message') ?? '', began, circumstances);
    symptoms.push(began < since ? { ...symptom, decisive: false, overdue: now - since > PATIENCE_MS } : symptom);
  }
  const { wanted, ready, updated, all } = podCounts(live);
  if (dig(live, 'spec', 'paused') === true || (ready >= wanted && updated >= wanted && all <= wanted)) return symptoms;
  const stalled = conditionOf(live, 'Progressing', 'False');
  if (stalled && !(timeAt(stalled, 'lastUpdateTime') < since)) {
    const reason = quote(textAt(stalled, 'reason') ?? 'ProgressDeadlineExceeded');
    const evidence = [`${speaker}: ${quote(textAt(stalled, 'message') ?? reason)}`];
    symptoms.push({ reason: 'deadline', decisive: true, summary: `the rollout has stopped (${reason})`, evidence });
  }
  return symptoms;
}

export function jobFailedSymptom(
  speaker: string,
  reason: string | undefined,
  message: string | undefined,
  quote: Circumstances['quote'],
): Symptom {
  return {
    reason: 'job-failed',
    decisive: true,
    summary: `${speaker} failed${reason ? ` (${quote(reason)})` : ''}`,
    evidence: message ? [`${speaker}: ${quote(message)}`] : [],
  };
}

/** What a Deployment's status proves without its pods. Once it has rolled out, it has no deadline of its own. */
export function unavailableSymptom(live: JsonObject, { now, since }: Circumstances): Symptom | undefined {
  const lasted = now - Math.max(since, timeAt(conditionOf(live, 'Available', 'False'), 'lastTransitionTime'));
  const deadline = numberAt(live, 'spec', 'progressDeadlineSeconds') * 1000 || DEADLINE_MS;
  const { wanted, ready } = podCounts(live);
  if (ready >= wanted || !(lasted > deadline)) return undefined;
  return {
    reason: 'not-ready',
    overdue: true,
    summary: 'too few of its pods are ready (MinimumReplicasUnavailable)',
    evidence: [`Deployment/${objectName(live)} has been unavailable for ${describeDuration(lasted)}.`],
  };
}
