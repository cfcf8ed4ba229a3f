import { parseEvent } from '../../../src/analysis/health/events.js';

/** The time of `buildObservation`. */
export const now = new Date('2026-03-02T08:00:00Z');
export const ago = (minutes) => new Date(now.getTime() - minutes * 60_000).toISOString();

export const condition = (type, status, more = {}) => ({ type, status, ...more });

/** A container's run that ended `minutes` ago, after a few seconds. */
export const ended = (exitCode, reason = 'Error', minutes = 0.5) => ({
  terminated: { exitCode, reason, startedAt: ago(minutes + 0.05), finishedAt: ago(minutes) },
});

const withContainer = (phase, status, unreadyFor) => ({
  phase,
  conditions: [
    condition('Ready', status.ready ? 'True' : 'False', unreadyFor && { lastTransitionTime: ago(unreadyFor) }),
  ],
  containerStatuses: [{ name: 'web', ready: false, restartCount: 0, ...status }],
});

// Each of these gives a pod's status.
export const running = (minutes, more = {}, unreadyFor = minutes) =>
  withContainer('Running', { state: { running: { startedAt: ago(minutes) } }, ...more }, unreadyFor);
export const ready = (minutes = 5, more = {}) => running(minutes, { ready: true, ...more });
export const waiting = (reason, message) => withContainer('Pending', { state: { waiting: { reason, message } } });
export const crashing = (lastState = ended(1), restartCount = 5) =>
  withContainer('Running', { state: { waiting: { reason: 'CrashLoopBackOff' } }, lastState, restartCount });
export const exited = (phase, state) => withContainer(phase, { state });
export const unschedulable = (message) => ({
  phase: 'Pending',
  conditions: [condition('PodScheduled', 'False', { reason: 'Unschedulable', message })],
});
export const pullFails = waiting('ImagePullBackOff', 'Back-off pulling image: not found');
export const starting = waiting('ContainerCreating');

/** A pod of a template, made `age` minutes ago. `hash` names its ReplicaSet or ControllerRevision. */
export function pod(template, { age = 1, deletedAt: deletionTimestamp, ...status }, name = 'web-0', hash = 'new') {
  const labels = { ...template.metadata?.labels, 'pod-template-hash': hash };
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name, namespace: 'shop', uid: name, labels, creationTimestamp: ago(age), deletionTimestamp },
    spec: template.spec,
    status,
  };
}

export const replicaSet = (template, hash) => ({
  kind: 'ReplicaSet',
  metadata: { name: `web-${hash}` },
  spec: { template },
});

export function event(object, reason, message, more = {}) {
  const [kind, name] = object.split('/');
  return parseEvent({
    involvedObject: { kind, name },
    type: 'Warning',
    reason,
    message,
    lastTimestamp: ago(0),
    ...more,
  });
}
