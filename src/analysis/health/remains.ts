import { groupBy } from '../../base/collections.js';
import type { ObjectRef } from '../../model/manifest/object-ref.js';
import { type AssessOptions, circumstancesOf, mergeProblems, toProblem } from './assess.js';
import { jobFailedSymptom, refusalSymptom } from './controller-symptoms.js';
import { type ClusterEvent, standingEvent } from './events.js';
import { isFailure, type Problem, type Symptom, type WorkloadHealth } from './health.js';
import { schedulingSymptom, setupSymptom } from './placement-symptoms.js';
import { podSymptoms } from './pod-symptoms.js';
import type { Circumstances, WorkloadSnapshot } from './snapshot.js';
import { missingConfig } from './start-symptoms.js';
import { createdAt, objectName } from './workload.js';

const JOB_FAILURES = [
  'BackoffLimitExceeded',
  'DeadlineExceeded',
  'PodFailurePolicy',
  'MaxFailedIndexesExceeded',
  'FailedIndexes',
];

/** A hook is made anew under the same name for each deploy. */
export function ofLastInstance(events: readonly ClusterEvent[]): ClusterEvent[] {
  return events.filter(({ uid }) => uid === events.at(-1)!.uid);
}

/** The health that a deleted Job or Pod last had. Pure. */
export function assessRemains(
  ref: ObjectRef,
  left: Pick<WorkloadSnapshot, 'pods' | 'events'>,
  options: AssessOptions,
): WorkloadHealth | undefined {
  const { since } = circumstancesOf(left, options);
  const events = left.events.filter(({ last }) => last >= since);
  const pods = (left.pods ?? []).filter((pod) => createdAt(pod) >= since);
  if (events.length + pods.length === 0) return undefined;
  const circumstances = circumstancesOf({ events, pods }, options);
  const speaker = `${ref.kind}/${ref.name}`;
  const own = events.filter(({ kind }) => kind === 'Job');
  const failed = standingEvent(own, JOB_FAILURES);
  const refused = standingEvent(own, ['FailedCreate'], ['SuccessfulCreate']);
  const gone = events.filter(({ kind, name }) => kind === 'Pod' && !pods.some((pod) => objectName(pod) === name));
  // Nothing that is gone can still get better.
  const final = (symptom: Symptom | undefined, ...names: string[]): Problem[] =>
    symptom ? [toProblem({ ...symptom, decisive: true }, names)] : [];
  const isComplete = own.some(({ reason }) => reason === 'Completed');
  const problems = mergeProblems([
    ...pods.flatMap((pod) => podSymptoms(pod, circumstances).flatMap((symptom) => final(symptom, objectName(pod)))),
    ...[...groupBy(gone, ({ name }) => name)].flatMap(([name, some]) =>
      final(goneSymptom(name, some, circumstances), name),
    ),
    ...final(refused && refusalSymptom(speaker, refused.message, refused.first, circumstances)),
    ...final(failed && jobFailedSymptom(speaker, failed.reason, failed.message, circumstances.quote)),
  ]).filter(() => !isComplete);
  return {
    ref,
    state: isComplete ? 'ready' : problems.some(isFailure) ? 'failing' : 'unobserved',
    progress: isComplete ? 'complete, and deleted' : 'deleted',
    wanted: 0,
    serving: 0,
    pods: { current: pods, old: [], terminating: [] },
    problems,
  };
}

/** Events hold no exit code, but they do say why a pod never started. */
function goneSymptom(name: string, events: ClusterEvent[], circumstances: Circumstances): Symptom | undefined {
  const { quote } = circumstances;
  const said = ({ message }: ClusterEvent): string[] => [`Pod/${name}: ${quote(message)}`];
  const crash = events.findLast(({ message }) => message.startsWith('Back-off restarting failed container'));
  if (crash)
    return { reason: 'crash', container: crash.container, summary: 'a container kept crashing', evidence: said(crash) };
  // "Error: ErrImagePull" and the like follow the event that has the registry's answer.
  const telling = events.filter(({ message }) => !/^Error: (ErrImagePull|ImagePullBackOff)$/.test(message));
  const failure = standingEvent(telling, ['Failed', 'InspectFailed', 'Evicted'], ['Started']);
  if (!failure) {
    const pod = { kind: 'Pod', metadata: { name }, status: { phase: 'Pending' } };
    return schedulingSymptom(pod, circumstances) ?? setupSymptom(pod, circumstances);
  }
  const common = { container: failure.container, evidence: said(failure) };
  if (failure.reason === 'Evicted')
    return { ...common, reason: 'evicted', summary: 'the pod was evicted from its node (Evicted)' };
  const image = /^Failed to (?:pull image|apply default image tag) "([^"]+)"/.exec(failure.message)?.[1];
  if (image)
    return {
      ...common,
      reason: 'image-pull',
      culprit: quote(image),
      summary: `the pod could not pull image ${quote(image)} (ErrImagePull)`,
    };
  const missing = missingConfig(failure.message);
  if (missing)
    return { ...common, reason: 'missing-config', culprit: missing.culprit, summary: `the pod needed ${missing.what}` };
  return { ...common, reason: 'cannot-start', summary: 'a container could not be started' };
}
