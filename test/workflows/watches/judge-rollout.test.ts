import { expect, it } from 'vitest';
import { assessWorkload } from '../../../src/analysis/health/assess.js';
import { Masker } from '../../../src/model/masking/masker.js';
import { judgeDeploy } from '../../../src/workflows/watches/judge-rollout.js';
import {
  crashing,
  ended,
  event,
  now,
  pod,
  pullFails,
  ready,
  replicaSet,
  running,
  starting,
  unschedulable,
  waiting,
} from '../../analysis/health/pods.js';

const template = {
  spec: { containers: [{ name: 'web', image: 'web:2', readinessProbe: { tcpSocket: { port: 80 } } }] },
};
const secondsAgo = (seconds) => now.getTime() - seconds * 1000;

/** A Deployment with one pod, which is `seconds` old. */
function workload(status, seconds, { change = 'template', name = 'Deployment/web', events = [] } = {}) {
  const readyReplicas = Number(status.containerStatuses?.[0].ready ?? 0);
  const counts = { observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas };
  const live = {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: 'web' },
    spec: { template },
    status: counts,
  };
  const snapshot = {
    live,
    pods: [pod(template, { ...status, age: seconds / 60 })],
    children: [replicaSet(template, 'new')],
    events,
  };
  return { name, change, health: assessWorkload(snapshot, { masker: new Masker(), now }) };
}

/** `failingFor` is how long ago an earlier look saw the same problems. */
function judge(seconds, workloads, { isPending = false, clocks = {}, failingFor = seconds, ...rest } = {}) {
  const times = { now: now.getTime(), began: secondsAgo(seconds), newestBegan: secondsAgo(seconds), isPending };
  const rollout = { workloads, unread: [], hasUnreadyObject: false, ...rest };
  const { failing } = judgeDeploy(rollout, { ...times, now: secondsAgo(failingFor) }, {}).clocks;
  return judgeDeploy(rollout, times, { failing, ...clocks });
}

const noRoom = unschedulable('0/3 nodes are available: 3 Insufficient cpu.');
const noSecret = waiting('CreateContainerConfigError', 'secret "db" not found');
const scaleUp = { events: [event('Pod/web-0', 'TriggeredScaleUp', 'pod triggered scale-up', { type: 'Normal' })] };
const probeFails = { events: [event('Pod/web-0', 'Unhealthy', 'Readiness probe failed: connection refused')] };

it.each([
  ['an image that is not there', pullFails, 5, 'failing'],
  ['a pull that timed out', waiting('ErrImagePull', 'i/o timeout'), 30, 'under-way'],
  ['a slow pull', starting, 300, 'under-way'],
  ['two crashes', crashing(ended(1, 'Error', 0.05), 1), 8, 'under-way'],
  [
    'a third run that is starting',
    running(0.05, { restartCount: 2, lastState: ended(1, 'Error', 0.2) }),
    20,
    'under-way',
  ],
  ['three crashes', crashing(ended(1, 'Error', 0.05), 2), 20, 'failing'],
  ['no room, before an autoscaler can answer', noRoom, 10, 'under-way'],
  ['no room', noRoom, 25, 'failing'],
  ['no room, with a node on its way', noRoom, 200, 'under-way', scaleUp],
  ['a Secret that an operator may yet write', noSecret, 5, 'under-way'],
  ['a missing Secret', noSecret, 20, 'failing'],
  ['a slow start', running(1.5), 90, 'under-way', probeFails],
  ['a pod that never gets ready', running(2.5), 150, 'failing', probeFails],
])('judges %s', (_, status, seconds, state, options) => {
  expect(judge(seconds, [workload(status, seconds, options)]).state).toBe(state);
});

it.each([
  ['pods that crashed before it, and that it left alone', 'none', 3600, 'under-way'],
  ['those pods, where it changed only their number', 'spec', 3600, 'under-way'],
  ['old pods whose template it brought back', 'template', 3600, 'failing'],
  ['pods that something restarted after it', 'none', 40, 'failing'],
])('blames a deploy or not for %s', (_, change, podSeconds, state) => {
  expect(judge(50, [workload(crashing(), podSeconds, { change })]).state).toBe(state);
});

it.each([
  ['no room, in the moment after an old pod has gone', noRoom],
  ['a Secret that is missing when the pod has at last got its node', noSecret],
])('waits out %s', (_, status) => {
  const states = [0, 25].map((failingFor) => judge(90, [workload(status, 90)], { failingFor }).state);
  expect(states).toEqual(['under-way', 'failing']);
});

it('excuses crashes until one comes after the database has started', () => {
  const [web, database] = [workload(crashing(), 100), (status) => workload(status, 100, { name: 'StatefulSet/db' })];
  const { state, clocks } = judge(100, [web, database(starting)]);
  expect([state, judge(100, [web, database(ready())], { clocks }).state]).toEqual(['under-way', 'under-way']);
  const earlier = { starting: { 'StatefulSet/db': secondsAgo(60) } };
  expect(judge(100, [web, database(ready())], { clocks: earlier }).state).toBe('failing');
});

it.each([
  ['pods that have just become ready', [workload(ready(), 90)], { changedReady: secondsAgo(10) }, 'under-way'],
  ['pods that stay ready', [workload(ready(), 90)], { changedReady: secondsAgo(60) }, 'good'],
  ['pods that were ready and are not', [workload(starting, 90)], { changedReady: secondsAgo(60) }, 'under-way'],
  ['no workload', [], {}, 'good'],
])('calls a deploy good or not with %s', (_, workloads, clocks, state) => {
  expect(judge(90, workloads, { clocks }).state).toBe(state);
});

it.each([
  ['nothing to wait for', 90, ready(), {}, 'stalled'],
  ['that only since a moment', 90, ready(), { clocks: { idle: secondsAgo(5) } }, 'under-way'],
  ['a pod that starts', 400, starting, {}, 'under-way'],
  ['a load balancer that is not there yet', 900, ready(), { hasUnreadyObject: true }, 'under-way'],
  ['a workload that cannot be read', 900, ready(), { unread: [new Error()] }, 'under-way'],
  ['an hour gone by', 3600, ready(), { hasUnreadyObject: true }, 'stalled'],
  ['pods that fail while Helm waits', 10, pullFails, {}, 'failing'],
])('judges a pending revision with %s', (_, seconds, status, more, state) => {
  const options = { isPending: true, clocks: { idle: secondsAgo(60) }, ...more };
  expect(judge(seconds, [workload(status, seconds)], options).state).toBe(state);
});

it("leaves a slow start to Helm's timeout while Helm waits, but not for ever", () => {
  const states = [200, 600].map(
    (seconds) => judge(seconds, [workload(running(seconds / 60), seconds, probeFails)], { isPending: true }).state,
  );
  expect(states).toEqual(['under-way', 'failing']);
});

it('sees no recovery while a workload is unread, or an untouched one is down', () => {
  const [web, other] = [workload(ready(), 90), workload(crashing(), 3600, { change: 'none' })];
  const looks = [judge(90, [web]), judge(90, [web, other]), judge(90, [web], { unread: [new Error()] })];
  expect(looks.map(({ clocks }) => clocks.allReady)).toEqual([now.getTime(), undefined, undefined]);
});
