import { describe, expect, it } from 'vitest';
import { assessWorkload } from '../../../src/analysis/health/assess.js';
import { Masker } from '../../../src/model/masking/masker.js';
import { fullAccess } from '../../../src/platform/kube/access.js';
import { deployment, secret } from '../../support/objects.js';
import { says } from '../explain/diagnoses/table.js';
import {
  ago,
  condition,
  crashing,
  ended,
  event,
  exited,
  now,
  pod,
  pullFails,
  ready,
  replicaSet,
  running,
  starting,
  unschedulable,
  waiting,
} from './pods.js';

const masker = new Masker(fullAccess).learnObjects([secret({ key: 'hunter2-Zq81x' })]);
const oldTemplate = deployment({}, { image: 'web:0' }).spec.template;

/** `pods` and `old` are the statuses of the pods of the current template and of an earlier one. */
function assess({ kind = 'Deployment', spec, podSpec, container, status, pods = [], old = [], events = [], since }) {
  const base = deployment(podSpec, container);
  const { template } = base.spec;
  const made = [...old.map((each) => [oldTemplate, each, 'old']), ...pods.map((each) => [template, each, 'new'])].map(
    ([from, each, hash], index) => pod(from, each, `web-${index}`, hash),
  );
  const readyReplicas = made.filter((each) => each.status.containerStatuses?.[0].ready).length;
  const counts = { observedGeneration: 1, replicas: made.length, updatedReplicas: pods.length, readyReplicas };
  const live = {
    ...base,
    kind,
    spec: { ...base.spec, ...spec },
    status: status === null ? {} : { ...counts, ...status },
  };
  const children = [replicaSet(oldTemplate, 'old'), { ...replicaSet(template, 'new'), status }];
  return assessWorkload({ live, pods: made, children, events }, { masker, now, since });
}

const onPod = (...args) => [event('Pod/web-0', ...args)];
const readinessProbe = { httpGet: { path: '/ready', port: 80 } };
const unready = (minutes, answer, count = 1, probe = {}) => ({
  container: { readinessProbe: { ...readinessProbe, ...probe } },
  pods: [running(minutes)],
  events: onPod('Unhealthy', `Readiness probe failed: HTTP probe failed with statuscode: ${answer}`, { count }),
});
const refused = (message, minutes = 0) => ({
  status: { conditions: [condition('ReplicaFailure', 'True', { message, lastTransitionTime: ago(minutes) })] },
});
const claim = (...said) => ({
  podSpec: { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] },
  pods: [unschedulable('0/1 nodes are available: pod has unbound immediate PersistentVolumeClaims.')],
  events: [event('PersistentVolumeClaim/data', ...said)],
});
const noRoom = unschedulable('0/3 nodes are available: 3 Insufficient memory.');
const job = (status, pods) => ({
  kind: 'Job',
  podSpec: { restartPolicy: 'Never' },
  status: { startTime: ago(1), ...status },
  pods,
});
const stalled = {
  conditions: [condition('Progressing', 'False', { reason: 'ProgressDeadlineExceeded', lastUpdateTime: ago(5) })],
};
const longRun = { terminated: { exitCode: 1, startedAt: ago(50), finishedAt: ago(20) } };

describe('a failure', () => {
  // prettier-ignore
  it.each(Object.entries({
    'an image that cannot be pulled': [{ pods: [pullFails] }, 'image-pull', 'web:1', 'ImagePullBackOff', 'not found'],
    "the registry's answer, where only an event has it": [{ pods: [waiting('ImagePullBackOff', 'Back-off')], events: onPod('Failed', 'Failed to pull image "web:1": access denied') }, 'image-pull', 'access denied'],
    'a pull that has timed out for minutes': [{ pods: [{ ...waiting('ErrImagePull', 'i/o timeout'), age: 3 }] }, 'image-pull', 'i/o timeout'],
    'a crash loop': [{ pods: [crashing(ended(3))] }, 'crash', 'exit code 3', 'CrashLoopBackOff', '5 times'],
    'a crash loop caught as it ends': [{ pods: [running(0, { state: ended(1), restartCount: 2 })] }, 'crash', 'CrashLoopBackOff'],
    'a crash loop caught while it is ready': [{ pods: [ready(0, { lastState: ended(1), restartCount: 4 })] }, 'crash', 'CrashLoopBackOff'],
    'a server that exits with 0': [{ pods: [crashing(ended(0, 'Completed'))] }, 'crash', 'should keep running'],
    'an init container that crashes': [{ pods: [{ ...waiting('PodInitializing'), initContainerStatuses: [{ ...crashing().containerStatuses[0], name: 'migrate' }] }] }, 'crash', 'init container migrate'],
    'an OOM kill, with the limit': [{ container: { resources: { limits: { memory: '32Mi' } } }, pods: [crashing(ended(137, 'OOMKilled'))] }, 'out-of-memory', '32Mi (OOMKilled, CrashLoopBackOff)'],
    'a command that does not exist': [{ pods: [crashing(ended(128, 'StartError'))] }, 'cannot-start', 'StartError'],
    'a missing Secret': [{ pods: [waiting('CreateContainerConfigError', 'secret "login" not found')] }, 'missing-config', 'Secret/login, which does not exist'],
    'a missing key': [{ pods: [waiting('CreateContainerConfigError', "couldn't find key url in ConfigMap shop/settings")] }, 'missing-config', 'the key url', 'ConfigMap/settings'],
    'a mount of a missing ConfigMap': [{ pods: [starting], events: onPod('FailedMount', 'MountVolume.SetUp failed for volume "conf" : configmap "settings" not found') }, 'missing-config', 'ConfigMap/settings', 'FailedMount'],
    'a readiness probe with a wrong path': [unready(1, 404, 3), 'readiness-probe', 'GET /ready on port 80', '404'],
    'a readiness probe that has failed for minutes': [unready(3, 503), 'readiness-probe', '3 minutes', '503'],
    'a liveness probe that kills': [{ pods: [crashing(ended(137))], events: onPod('Unhealthy', 'Liveness probe failed: timeout') }, 'liveness-probe', 'fails its liveness probe'],
    'a crash, not the probe that fails meanwhile': [{ pods: [crashing()], events: onPod('Unhealthy', 'Liveness probe failed: refused') }, 'crash', 'exit code 1'],
    'no room': [{ pods: [noRoom] }, 'unschedulable', 'too little free memory', 'Insufficient memory'],
    'a claim that does not exist': [{ pods: [unschedulable('persistentvolumeclaim "data" not found')] }, 'volume', 'PersistentVolumeClaim/data, which does not exist'],
    'a StorageClass that does not exist': [claim('ProvisioningFailed', 'storageclass.storage.k8s.io "fast" not found'), 'volume', 'PersistentVolumeClaim/data', 'StorageClass/fast does not exist'],
    'a volume that the old pod holds': [{ old: [ready()], pods: [starting], events: [event('Pod/web-1', 'FailedAttachVolume', 'Multi-Attach error for volume "pv" Volume is already used by pod(s) web-0')] }, 'volume', 'Pod/web-0 holds'],
    'an eviction at its own limit': [{ pods: [{ phase: 'Failed', reason: 'Evicted', message: 'Pod ephemeral local storage usage exceeds the total limit of containers 1Gi.' }] }, 'evicted', '1Gi'],
    'a quota': [refused('pods "web-x" is forbidden: exceeded quota: small, requested: pods=1'), 'quota', 'ResourceQuota/small'],
    'Pod Security': [refused('pods "web-x" is forbidden: violates PodSecurity "restricted:latest": runAsNonRoot != true'), 'pod-security', 'restricted:latest', 'runAsNonRoot'],
    "a StatefulSet's refusal, which only an event has": [{ kind: 'StatefulSet', events: [event('StatefulSet/web', 'FailedCreate', 'serviceaccount "app" not found')] }, 'service-account', 'ServiceAccount/app'],
    'a rollout past its deadline': [{ status: stalled, pods: [starting] }, 'deadline', 'ProgressDeadlineExceeded'],
    'a pod that stays unready for no given reason': [{ pods: [{ ...starting, age: 20 }] }, 'not-ready', 'ContainerCreating', '20 minutes'],
    'a StatefulSet whose pod never finishes terminating': [{ kind: 'StatefulSet', pods: [{ ...running(60), deletedAt: ago(5) }] }, 'terminating', 'Terminating', '5 minutes'],
    "a failed Job, by its pod's exit": [job({ conditions: [condition('Failed', 'True')] }, [exited('Failed', ended(2))]), 'crash', 'failed with exit code 2'],
    'a failed Job whose pods are gone': [job({ conditions: [condition('Failed', 'True', { reason: 'DeadlineExceeded' })] }), 'job-failed', 'DeadlineExceeded'],
    'a message with a secret masked': [{ pods: [crashing({ terminated: { exitCode: 1, message: 'bad login hunter2-Zq81x' } })] }, 'crash', 'bad login (masked)'],
  }))('%s', (_name, [spec, reason, ...phrases]) => {
    const { state, problems: [first] } = assess(spec);
    expect({ state, reason: first?.reason, text: [first?.summary, first?.evidence].join(' ') }).toEqual({ state: 'failing', reason, text: says(...phrases) });
  });
});

describe('no failure', () => {
  // prettier-ignore
  it.each(Object.entries({
    'ready pods': [{ pods: [ready()] }, 'ready'],
    'zero replicas': [{ spec: { replicas: 0 } }, 'ready'],
    'a crashing pod that is scaled away': [{ spec: { replicas: 0 }, pods: [crashing()] }, 'under-way'],
    'an old OOM kill': [{ pods: [ready(600, { lastState: ended(137, 'OOMKilled', 600), restartCount: 9 })] }, 'ready'],
    'rare restarts, the last of them this hour': [{ pods: [ready(20, { lastState: longRun, restartCount: 4 })] }, 'ready'],
    'a loop that has ended': [{ pods: [ready(3, { lastState: ended(1, 'Error', 3), restartCount: 4 })] }, 'ready'],
    "last week's eviction": [{ pods: [ready(), { phase: 'Failed', reason: 'Evicted', age: 10_000 }], status: { replicas: 1 } }, 'ready'],
    'a first crash': [{ pods: [running(0, { state: ended(1) })] }, 'under-way'],
    'a restart of the node': [{ pods: [running(0, { lastState: ended(255, 'Unknown'), restartCount: 3 })] }, 'under-way'],
    'a rollout under way': [{ old: [ready()], pods: [starting] }, 'under-way'],
    'a broken old pod that a Deployment is replacing': [{ old: [crashing()], pods: [starting] }, 'under-way'],
    'a pull that timed out once': [{ pods: [waiting('ErrImagePull', 'i/o timeout')] }, 'under-way'],
    'a probe that fails while the program starts': [unready(0.5, 503, 3), 'under-way'],
    'a slow start that its probe allows': [unready(4, 503, 1, { failureThreshold: 60 }), 'under-way'],
    'no room while a node is being added': [{ pods: [noRoom], events: onPod('TriggeredScaleUp', 'pod triggered scale-up') }, 'under-way'],
    'a claim that is being provisioned': [claim('ExternalProvisioning', 'Waiting for a volume'), 'under-way'],
    'a mount that worked on a later try': [{ pods: [starting], events: [...onPod('FailedMount', 'secret "login" not found'), ...onPod('Pulling', 'Pulling image')] }, 'under-way'],
    'the event of an earlier pod of that name': [{ pods: [starting], events: onPod('FailedMount', 'secret "login" not found', { lastTimestamp: ago(30) }) }, 'under-way'],
    'a namespace that has no ServiceAccount yet': [refused('serviceaccount "default" not found'), 'under-way'],
    'a quota that a terminating pod still uses': [{ ...refused('exceeded quota: small'), old: [{ ...ready(), deletedAt: ago(-1) }] }, 'under-way'],
    'a refusal that a pod has followed': [{ kind: 'StatefulSet', events: ['FailedCreate', 'SuccessfulCreate'].map((reason) => event('StatefulSet/web', reason, 'exceeded quota: small')) }, 'under-way'],
    'a deadline from before a fix': [{ status: stalled, pods: [starting], since: new Date(ago(1)) }, 'under-way'],
    'a pod within its grace period': [{ kind: 'StatefulSet', pods: [{ ...running(60), deletedAt: ago(-30) }] }, 'under-way'],
    'a Job that will try again': [job({ failed: 1 }, [exited('Failed', ended(1))]), 'under-way'],
    'a Job that has run for hours': [job({ active: 1 }, [{ ...running(300), age: 300 }]), 'under-way'],
    'a Job that completed at its second try': [job({ conditions: [condition('Complete', 'True')] }, [exited('Failed', ended(1))]), 'ready'],
    'a pod that no scheduler has seen': [{ pods: [{ phase: 'Pending', age: 60 }] }, 'under-way'],
    'a workload that no controller has seen': [{ status: null }, 'unobserved'],
  }))('%s', (_name, [spec, state]) => {
    expect(assess(spec).state).toBe(state);
  });
});

it('gives one problem for the pods that share it, and counts old and new pods apart', () => {
  expect(assess({ spec: { replicas: 2 }, old: [ready()], pods: [crashing(), crashing()] })).toMatchObject({
    serving: 1,
    progress: '0 of 2 new pods ready, and 1 old pod',
    problems: [{ pods: ['web-1', 'web-2'] }],
  });
});

it.each([
  ['RollingUpdate', true],
  ['OnDelete', undefined],
])("tells whether a %s StatefulSet's broken old pod blocks its rollout", (type, blocksRollout) => {
  const { state, problems } = assess({ kind: 'StatefulSet', spec: { updateStrategy: { type } }, old: [pullFails] });
  expect([state, problems[0].template, problems[0].blocksRollout]).toEqual(['failing', 'old', blocksRollout]);
});
