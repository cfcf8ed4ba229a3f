import { count, formatTime } from '../../base/words.js';
import { dig, isObject, type JsonObject, textAt } from '../../model/manifest/json.js';
import { aboutPod, type Container } from './containers.js';
import { DEADLINE_MS, MINUTE_MS, type Symptom } from './health.js';
import { describeProbe, probeFailure } from './probe-symptoms.js';
import type { Circumstances } from './snapshot.js';
import { hasPodEnded, numberAt, timeAt } from './workload.js';

/** A container that ran for longer than this before it ended is in no loop. */
const LONGEST_LOOP_MS = 60 * MINUTE_MS;
const LONGEST_BACK_OFF_MS = 5 * MINUTE_MS;

/** Why a container keeps ending, at whichever moment of the loop it is caught. */
export function crashSymptom(container: Container, circumstances: Circumstances): Symptom | undefined {
  const { name, pod, status, staysUp } = container;
  const { now, quote } = circumstances;
  const backsOff = textAt(status, 'state', 'waiting', 'reason') === 'CrashLoopBackOff';
  const ended = [dig(status, 'state', 'terminated'), dig(status, 'lastState', 'terminated')].find(isObject);
  const succeeded = ended?.exitCode === 0 && ended.reason !== 'OOMKilled';
  // A sidecar is stopped when its pod's work is done.
  if (!backsOff && (!ended || (succeeded && !staysUp) || (staysUp && hasPodEnded(pod)))) return undefined;
  const decisive = backsOff || isLooping(container, ended!, now);
  const isDown = dig(status, 'state', 'terminated') !== undefined;
  const isRecent = status.ready !== true && now - timeAt(ended, 'finishedAt') < DEADLINE_MS;
  if (!decisive && !isDown && !isRecent) return undefined;

  const restarts = numberAt(status, 'restartCount');
  // At the earliest: every restart is taken to be part of this loop, at the longest back-off.
  const loopBegan = now - (restarts + 1) * (LONGEST_BACK_OFF_MS + lengthOfRun(ended));
  const message = quote(textAt(ended, 'message') ?? '');
  const { reason, summary, evidence = [] } = whyItEnded(container, ended, decisive, circumstances);
  const when = Number.isNaN(timeAt(ended, 'finishedAt')) ? '' : ` at ${formatTime(timeAt(ended, 'finishedAt'))}`;
  // A loop has one name, at whichever moment it is caught.
  const states = [
    ...(reason === 'out-of-memory' ? ['OOMKilled'] : []),
    ...(backsOff || (decisive && restarts + Number(isDown) >= 2) ? ['CrashLoopBackOff'] : []),
  ];
  const history = [
    ...(ended ? [`ended${when} with ${describeExit(ended, quote)}`] : []),
    ...(restarts > 0 ? [`has restarted ${count(restarts, 'time')}`] : []),
  ];
  return {
    reason,
    decisive,
    container: name,
    workedUntil: loopBegan > timeAt(pod, 'status', 'startTime') + LONGEST_LOOP_MS ? loopBegan : undefined,
    summary: `${summary}${states.length > 0 ? ` (${states.join(', ')})` : ''}`,
    evidence: [
      ...(history.length > 0 ? [aboutPod(pod, `${container.label} ${history.join(', and ')}.`)] : []),
      ...(message ? [`Its termination message: ${message}`] : []),
      ...evidence,
    ],
  };
}

function lengthOfRun(ended: JsonObject | undefined): number {
  return timeAt(ended, 'finishedAt') - timeAt(ended, 'startedAt') || 0;
}

function isLooping({ status, pod }: Container, ended: JsonObject, now: number): boolean {
  if (hasPodEnded(pod)) return false;
  const restarts = numberAt(status, 'restartCount');
  const lastRun = lengthOfRun(ended);
  const uptime = now - (timeAt(status, 'state', 'running', 'startedAt') || now);
  // These say that the node restarted, not that the program failed.
  if (['Unknown', 'ContainerStatusUnknown'].includes(textAt(ended, 'reason') ?? '')) return false;
  if (lastRun > LONGEST_LOOP_MS || now - timeAt(ended, 'finishedAt') > LONGEST_LOOP_MS) return false;
  // One that has clearly outlived its last run has recovered, as when its database came up at last.
  // After a run of ten minutes, the kubelet too forgets the crashes before it.
  if (status.ready === true)
    return restarts >= 3 && Math.max(lastRun, uptime) < DEADLINE_MS && uptime < lastRun * 1.5 + 5000;
  if (uptime > lastRun * 1.5 + MINUTE_MS) return false;
  const endings = restarts + (dig(status, 'state', 'terminated') ? 1 : 0);
  return endings >= 2 || ended.reason === 'OOMKilled';
}

function whyItEnded(
  container: Container,
  ended: JsonObject | undefined,
  repeats: boolean,
  { quote }: Circumstances,
): Pick<Symptom, 'reason' | 'summary'> & { evidence?: string[] } {
  const { label, spec, pod } = container;
  if (ended?.reason === 'OOMKilled') {
    const limit = textAt(spec, 'resources', 'limits', 'memory');
    const how = limit ? `at its limit of ${limit}` : 'on its node, and has no memory limit';
    return { reason: 'out-of-memory', summary: `${label} ran out of memory ${how}` };
  }
  if (ended?.reason === 'StartError' || ended?.reason === 'ContainerCannotRun')
    return { reason: 'cannot-start', summary: `${label} cannot be started` };
  for (const probe of ['startup', 'liveness'] as const) {
    const failure = probeFailure(container, probe);
    if (!failure || !wasStopped(container, ended, probe, failure.last)) continue;
    return {
      reason: `${probe}-probe`,
      summary: `${label} is restarted because it fails its ${describeProbe(container, probe, quote)}`,
      evidence: [aboutPod(pod, quote(failure.message))],
    };
  }
  if (!ended) return { reason: 'crash', summary: `${label} keeps crashing` };
  if (ended.exitCode === 0)
    return { reason: 'crash', summary: `${label} ends with exit code 0 when it should keep running` };
  return {
    reason: 'crash',
    summary: `${label} ${repeats ? 'keeps crashing' : 'failed'} with ${describeExit(ended, quote)}`,
  };
}

/** A probe also fails while a program dies by itself. The kubelet says so when it does the killing, and uses a signal. */
function wasStopped({ events }: Container, ended: JsonObject | undefined, probe: string, failedAt: number): boolean {
  // The kubelet stops sending an event that repeats often, so the last one may be several restarts old.
  if (timeAt(ended, 'startedAt') - failedAt > DEADLINE_MS) return false;
  const killed = events.some(
    ({ reason, message }) => reason === 'Killing' && message.includes(`failed ${probe} probe`),
  );
  return killed || !ended || [0, 137, 143].includes(numberAt(ended, 'exitCode'));
}

export function describeExit(ended: JsonObject, quote: Circumstances['quote']): string {
  const reason = textAt(ended, 'reason');
  return `exit code ${numberAt(ended, 'exitCode')}${reason && reason !== 'Error' ? ` (${quote(reason)})` : ''}`;
}
