import { capitalise, count, listOf } from '../../../base/words.js';
import { dig, listAt, textAt } from '../../../model/manifest/json.js';
import { isFailure, type ProblemReason } from '../../health/health.js';
import { isPodReady, objectName, runsToCompletion } from '../../health/workload.js';
import type { FailingWorkload } from './suspects.js';
import type { TracedWorkload } from './way-back.js';

const PROBLEMS_SHOWN = 3;

export function isDown({ health }: FailingWorkload): boolean {
  return health.wanted > 0 && health.serving === 0;
}

/** The impact of one cause on these workloads, an outage first. */
export function describeWorkloadImpact(group: readonly TracedWorkload[]): string {
  const down = group.filter(isDown).map(({ name }) => name);
  const rest = group.filter((failing) => !isDown(failing));
  const outage =
    down.length > 0 ? [`Outage: ${listOf(down, 3)} ${down.length === 1 ? 'has' : 'have'} no ready pod.`] : [];
  if (rest.length <= 1) return [...outage, ...rest.map(describeOne)].join(' ');
  return [
    ...outage,
    `${listOf(
      rest.map(({ name }) => name),
      3,
    )} have pods that fail.`,
  ].join(' ');
}

function describeOne({ name, ref, live, health, problem, cutOff }: TracedWorkload): string {
  const { wanted, serving, pods, problems } = health;
  const outcome = problems.some(({ reason }) => reason === 'job-failed') ? 'failed' : 'cannot finish';
  if (ref.kind === 'CronJob') {
    if (problem.blocksRollout) return `${name} starts no new run, since an earlier one cannot finish.`;
    return problem.pods.length === 0 && outcome !== 'failed'
      ? `${name} cannot start its runs.`
      : `The latest run of ${name} ${outcome}.`;
  }
  if (ref.kind === 'Job' || runsToCompletion(live)) return `${name} ${outcome}.`;
  const ready = `${Math.min(serving, wanted)} of ${count(wanted, 'pod')} ready`;
  if (cutOff.length > 0)
    return `The rollout of ${name} is stuck. Old pods are ready, but get no traffic from ${listOf(cutOff)}.`;
  if (pods?.old.some(isPodReady) && problem.template === 'current')
    return `The rollout of ${name} is stuck. Old pods still serve, with ${ready}.`;
  if (serving < wanted) return `${name} has only ${ready}.`;
  const isLoop = pods?.current.some((pod) => isPodReady(pod) && problem.pods.includes(objectName(pod)));
  return isLoop
    ? `${name} keeps restarting, and is ready only in between.`
    : `The rollout of ${name} is stuck, with ${ready}.`;
}

/** The problem as a sentence. Among several workloads, it says whose it is. */
export function describeProblem({ name, problem }: FailingWorkload, isOneOfMany: boolean): string {
  if (isOneOfMany) return `In ${name}, ${problem.summary}.`;
  return `${capitalise(problem.summary)}.`;
}

export function workloadEvidence({ name, health, problem }: FailingWorkload): string[] {
  const others = health.problems.filter((other) => other !== problem && isFailure(other));
  const affected = problem.pods.length > 1 ? ` ${problem.pods.length} pods fail in this way.` : '';
  return [
    ...(health.progress === 'failed' && !affected ? [] : [`${name}: ${health.progress}.${affected}`]),
    ...problem.evidence,
    ...others.slice(0, PROBLEMS_SHOWN - 1).flatMap((other) => [
      `Also, ${other.summary}.`,
      // The controller's own verdict adds nothing to its reason.
      ...(other.reason === 'deadline' || other.reason === 'job-failed' ? [] : other.evidence),
    ]),
    ...(health.pods ? [] : ['Its pods could not be listed, so this is based only on its status.']),
  ];
}

const NEXT_STEPS: Record<ProblemReason, string> = {
  'image-pull': 'Deploy an image that the registry has, or give the pod a pull secret that the registry accepts.',
  'missing-config': 'Create what is missing, and the pod starts by itself. Or correct the reference, and deploy again.',
  'out-of-memory': 'Give the container more memory, or make it use less, and deploy again.',
  crash: 'Fix what makes the program exit, and deploy again.',
  'cannot-start':
    "Fix the problem in the kubelet's message. If it is the command, the user or a mount, correct it and deploy again.",
  'readiness-probe': "Check the probe's path and port, and whatever the program needs to be ready.",
  'liveness-probe': "Check the probe's path and port. If the program is only slow to start, give it a startup probe.",
  'startup-probe': "Check the probe's path and port. If the program is only slow to start, raise its failureThreshold.",
  unschedulable: 'Change what the pod asks for, or add a node that offers it. A rollout needs room for its extra pods.',
  volume: 'Provide the volume, or correct the claim. A claim that holds data must not be deleted.',
  evicted: 'Give the pod requests and limits that cover what it uses, or make room on the node.',
  terminating:
    'Bring back its node, or the controller that handles its finalizer. Force the deletion only if you are sure that the pod has stopped: two pods with one name can corrupt data.',
  quota:
    'Fit the requests, limits and replicas to the quota, or have it raised. A rollout needs room for its extra pods.',
  'limit-range': "Bring the requests and limits within the namespace's LimitRange, and deploy again.",
  'pod-security':
    'Change what the message lists, and deploy again. Or ask for a lower Pod Security level on the namespace.',
  'service-account': 'Create the ServiceAccount, or name one that exists.',
  webhook: 'Change the pod as the webhook requires, or repair the webhook if it is down.',
  'pod-refused': 'Fix the problem in the message. The controller keeps trying.',
  'not-ready': 'Look at the pod and its node with kubectl describe.',
  'job-failed': "Find the reason in its pods' logs, if they were kept, and run it again once that is fixed.",
  deadline: 'Look at the newest pods with kubectl describe.',
};

/** What to do by hand. */
export function nextSteps(traced: TracedWorkload, hasRemedy: boolean): string[] {
  const { ref, problem, origin, health } = traced;
  if (origin.kind === 'old-pod') return [describeLeftOver(traced, hasRemedy)];
  const steps = hasRemedy && origin.kind === 'edit' ? [] : [NEXT_STEPS[problem.reason]];
  const needsNewTemplate = !['no-deploy', 'unknown'].includes(origin.kind) && problem.reason !== 'volume';
  if (ref.kind === 'StatefulSet' && problem.pods.length > 0 && needsNewTemplate && !isParallel(traced))
    steps.push(
      'A StatefulSet does not replace a pod that is not ready. Once its template is right, delete that pod, or run replace-stuck-pods.',
    );
  if (ref.kind === 'Job' && origin.kind !== 'edit')
    steps.push('A Job cannot be changed or run again in place, so delete it before that deploy.');
  if (!isFailure(problem) && health.state !== 'failing')
    steps.push('If the pods only need more time, deploy again with a longer --timeout.');
  return steps;
}

function isParallel({ live }: FailingWorkload): boolean {
  return textAt(live, 'spec', 'podManagementPolicy') === 'Parallel';
}

function describeLeftOver(
  { ref: { kind, namespace }, problem, health, live }: FailingWorkload,
  hasRemedy: boolean,
): string {
  const remove = (what: string, names: readonly string[]): string =>
    `kubectl delete ${what} -n ${namespace} ${names.slice(0, 5).join(' ')}`;
  if (kind === 'CronJob') {
    const pod = health.pods?.current.find((each) => problem.pods.includes(objectName(each)));
    const jobs = listAt(pod, 'metadata', 'ownerReferences').flatMap((owner) => textAt(owner, 'name') ?? []);
    return `End that run, so that the next starts from the new template${jobs.length > 0 ? `: ${remove('job', jobs)}` : '.'}`;
  }
  if (dig(live, 'spec', 'paused') === true)
    return 'The Deployment is paused. Resume it, so that the new template is rolled out.';
  if (!problem.blocksRollout && dig(live, 'spec', 'updateStrategy', 'type') !== 'OnDelete')
    return "The StatefulSet's partition keeps that pod on the earlier template. Lower it, so that the pod is replaced.";
  return `The ${kind} will not replace that pod by itself. Delete it, and it is made from the new template${hasRemedy ? '.' : `: ${remove('pod', problem.pods)}`}`;
}
