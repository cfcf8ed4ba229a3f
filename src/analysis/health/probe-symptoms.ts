import { capitalise, describeDuration } from '../../base/words.js';
import { dig, listAt, objectAt, textAt } from '../../model/manifest/json.js';
import { aboutPod, type Container } from './containers.js';
import type { ClusterEvent } from './events.js';
import { DEADLINE_MS, PATIENCE_MS, type Symptom } from './health.js';
import type { Circumstances } from './snapshot.js';
import { conditionOf, numberAt, timeAt } from './workload.js';

type Probe = 'readiness' | 'liveness' | 'startup';

/** The program is up and answers, and the probe asks for something that it does not have. */
const WRONG_REQUEST = /statuscode: 40[0-5]\b|executable file not found|HTTP response to HTTPS client|strconv\.Atoi/;

export function probeFailure({ events }: Container, probe: Probe): ClusterEvent | undefined {
  return events.findLast(
    ({ reason, message }) => reason === 'Unhealthy' && message.startsWith(`${capitalise(probe)} probe`),
  );
}

/** Such as "readiness probe (GET /healthz on port 8080)". */
export function describeProbe({ spec }: Container, probe: Probe, quote: Circumstances['quote']): string {
  const { httpGet, tcpSocket, grpc, exec } = objectAt(spec, `${probe}Probe`);
  const port = `port ${String(dig(httpGet ?? tcpSocket ?? grpc, 'port'))}`;
  const request = httpGet
    ? `GET ${textAt(httpGet, 'path') ?? '/'} on ${port}`
    : (tcpSocket ?? grpc)
      ? port
      : String(listAt(exec, 'command')[0] ?? '');
  return `${probe} probe${request && ` (${quote(request)})`}`;
}

/** How long a container's own probes allow it to take before it is ready. */
export function startAllowance({ spec }: Pick<Container, 'spec'>): number {
  const allowedBy = (probe: Probe): number => {
    if (!spec[`${probe}Probe`]) return 0;
    const { initialDelaySeconds = 0, periodSeconds = 10, failureThreshold = 3 } = objectAt(spec, `${probe}Probe`);
    return (Number(initialDelaySeconds) + Number(periodSeconds) * Number(failureThreshold)) * 1000;
  };
  return allowedBy('startup') + Math.max(allowedBy('readiness'), allowedBy('liveness'));
}

/** Why a running container is not ready. Probes fail while a program starts, so that alone proves little. */
export function probeSymptom(container: Container, { now, quote }: Circumstances): Symptom | undefined {
  const { name, label, pod, spec, status } = container;
  if (status.ready === true || !dig(status, 'state', 'running')) return undefined;
  const probe = status.started === false && spec.startupProbe ? 'startup' : 'readiness';
  const startedAt = timeAt(status, 'state', 'running', 'startedAt') || now;
  const latest = probeFailure(container, probe);
  const failure = latest && latest.last >= startedAt - 1000 ? latest : undefined;
  if (!failure && !spec[`${probe}Probe`]) return undefined;

  const unreadySince = timeAt(conditionOf(pod, 'Ready', 'False'), 'lastTransitionTime');
  const period = (numberAt(spec, `${probe}Probe`, 'periodSeconds') || 10) * 1000;
  const wasReady = unreadySince > startedAt + period;
  // An event's count runs on through restarts and recoveries.
  const counted = failure && !wasReady && numberAt(status, 'restartCount') === 0 ? failure.count * period : 0;
  const lasted = Math.max(now - (wasReady ? unreadySince : startedAt), counted);
  const allowed = wasReady ? PATIENCE_MS / 2 : Math.max(failure ? PATIENCE_MS : DEADLINE_MS, startAllowance(container));
  const isWrong = probe === 'readiness' && !!failure && failure.count >= 3 && WRONG_REQUEST.test(failure.message);
  return {
    reason: `${probe}-probe`,
    decisive: isWrong && lasted >= startAllowance(container),
    overdue: lasted >= allowed,
    container: name,
    workedUntil: wasReady ? unreadySince : undefined,
    summary: `${label} ${failure ? 'fails' : 'has not passed'} its ${describeProbe(container, probe, quote)}`,
    evidence: [
      aboutPod(pod, `${label} runs, and has not been ready for ${describeDuration(lasted)}.`),
      ...(failure ? [aboutPod(pod, quote(failure.message))] : []),
    ],
  };
}
