import { expect, it } from 'vitest';
import { judgeStatus } from '../../../src/analysis/health/status.js';
import { ago, condition, now } from './pods.js';

const rollout = (kind) => (status, spec) => ({
  kind,
  metadata: { generation: 2 },
  spec: { replicas: 2, ...spec },
  status: { observedGeneration: 2, replicas: 2, updatedReplicas: 2, readyReplicas: 2, ...status },
});
const [deployment, statefulSet] = ['Deployment', 'StatefulSet'].map(rollout);
const daemonSet = (wanted, numberReady) => ({
  kind: 'DaemonSet',
  status: {
    observedGeneration: 1,
    desiredNumberScheduled: wanted,
    currentNumberScheduled: wanted,
    updatedNumberScheduled: wanted,
    numberReady,
  },
});
const job = (status, spec) => ({ kind: 'Job', spec, status: { startTime: ago(5), ...status } });
const cronJob = (status, spec) => ({
  kind: 'CronJob',
  metadata: { creationTimestamp: ago(30) },
  spec: { schedule: '30 7 * * *', ...spec },
  status,
});
const availableFor = (minutes) => ({
  conditions: [
    condition('Available', 'True', { lastTransitionTime: ago(minutes) }),
    condition('Progressing', 'True', { lastUpdateTime: ago(600) }),
  ],
});

// Only `needs-look` costs requests.
// prettier-ignore
it.each(Object.entries({
  'a ready Deployment': [deployment(availableFor(600)), 'ready', '2 of 2 pods ready'],
  'one that was unavailable a minute ago': [deployment(availableFor(1)), 'needs-look', '2 of 2 pods ready'],
  'one scaled to 0': [deployment({ replicas: 0, updatedReplicas: 0, readyReplicas: 0 }, { replicas: 0 }), 'ready', 'no pods wanted'],
  'one with an unready pod': [deployment({ readyReplicas: 1 }), 'needs-look', '1 of 2 pods ready'],
  'one whose old pods hide an unready new one': [deployment({ replicas: 3, updatedReplicas: 1 }), 'needs-look', '2 of 2 pods ready, 1 updated'],
  'one whose new pods are refused': [deployment({ updatedReplicas: 0, conditions: [condition('ReplicaFailure', 'True')] }), 'needs-look', '2 of 2 pods ready, 0 updated'],
  'one with an old pod left': [deployment({ replicas: 3, readyReplicas: 3 }), 'under-way', '2 of 2 pods ready, 1 still to stop'],
  'one whose status is of an earlier spec': [deployment({ observedGeneration: 1 }), 'under-way', '2 of 2 pods ready; the controller has not yet seen the change'],
  'one with no status': [{ kind: 'Deployment', status: {} }, 'unobserved', 'its controller has not processed it yet'],
  'a StatefulSet with a partition': [statefulSet({ updatedReplicas: 1 }, { updateStrategy: { rollingUpdate: { partition: 1 } } }), 'ready', '2 of 2 pods ready, 1 updated'],
  'an OnDelete StatefulSet': [statefulSet({ updatedReplicas: 0 }, { updateStrategy: { type: 'OnDelete' } }), 'ready', '2 of 2 pods ready, 0 updated'],
  'a DaemonSet that matches no node': [daemonSet(0, 0), 'ready', 'no pods wanted'],
  'a DaemonSet with an unready pod': [daemonSet(3, 2), 'needs-look', '2 of 3 pods ready'],
  'a complete Job': [job({ conditions: [condition('Complete', 'True')] }), 'ready', 'complete'],
  'a suspended Job': [job({}, { suspend: true }), 'ready', 'suspended'],
  'a Job at work': [job({ active: 1, ready: 1 }), 'under-way', '1 pod active'],
  'a Job whose pod does not run': [job({ active: 1 }), 'needs-look', '1 pod active'],
  'a CronJob that is not due yet': [cronJob({}, { schedule: '@yearly' }), 'ready', 'has had no scheduled run yet'],
  'a CronJob whose last run succeeded': [cronJob({ lastScheduleTime: ago(30), lastSuccessfulTime: ago(29) }), 'ready', 'last succeeded at 2026-03-02 07:31:00 UTC'],
  'a CronJob whose last run did not': [cronJob({ lastScheduleTime: ago(30), lastSuccessfulTime: ago(1469) }), 'needs-look', 'its run of 2026-03-02 07:30:00 UTC has not succeeded'],
  'a CronJob that missed its time': [cronJob({}, { schedule: '45 7 * * *' }), 'needs-look', 'has had no scheduled run yet'],
  'a suspended CronJob': [cronJob({ lastScheduleTime: ago(30) }, { suspend: true }), 'ready', 'suspended'],
}))('judges %s', (_name, [live, verdict, progress]) => {
  expect(judgeStatus(live, now)).toMatchObject({ verdict, progress });
});
