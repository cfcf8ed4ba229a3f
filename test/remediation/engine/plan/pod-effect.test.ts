import { expect, it } from 'vitest';
import { parsePath } from '../../../../src/model/manifest/field-path.js';
import { podEffectOf } from '../../../../src/remediation/engine/plan/pod-effect.js';

const image = 'spec.template.spec.containers[name=web].image';
const template = { spec: { containers: [{ name: 'web' }] } };
const partition = (number) => ({ updateStrategy: { rollingUpdate: { partition: number } } });
const behind = { replicas: 3, updatedReplicas: 1 };

// prettier-ignore
it.each([
  ['apps/v1', 'Deployment', image, {}, true, undefined],
  ['apps/v1', 'Deployment', 'spec.replicas', {}, false, undefined],
  ['apps/v1', 'Deployment', image, { paused: true }, false, 'is paused'],
  ['apps/v1', 'Deployment', 'spec.paused', {}, true, undefined],
  ['apps/v1', 'Deployment', image, { replicas: 0 }, false, '0 replicas'],
  ['apps/v1', 'StatefulSet', image, { updateStrategy: { type: 'OnDelete' } }, false, 'OnDelete'],
  ['apps/v1', 'DaemonSet', image, { updateStrategy: { type: 'OnDelete' } }, false, 'OnDelete'],
  ['apps/v1', 'DaemonSet', image, {}, true, undefined],
  ['apps/v1', 'StatefulSet', image, partition(2), true, 'keeps 2 of 3 pods'],
  ['apps/v1', 'StatefulSet', image, partition(5), false, 'keeps 3 of 3 pods'],
  ['apps/v1', 'StatefulSet', 'spec.updateStrategy.rollingUpdate.partition', partition(0), true, undefined],
  ['apps/v1', 'StatefulSet', 'spec.updateStrategy.rollingUpdate.partition', partition(2), false, undefined],
  ['apps/v1', 'ReplicaSet', image, {}, false, 'Only new pods'],
  ['batch/v1', 'Job', image, {}, false, undefined],
  ['batch/v1', 'CronJob', 'spec.jobTemplate.spec.backoffLimit', {}, false, 'next run'],
  ['v1', 'Pod', 'spec.containers[name=web].image', {}, true, undefined],
  ['argoproj.io/v1alpha1', 'Rollout', image, {}, true, undefined],
  ['bitnami.com/v1alpha1', 'SealedSecret', 'spec.template.type', { template: { type: 'Opaque' } }, false, undefined],
])('%s %s, changed in %s with %j, restarts pods: %s', (apiVersion, kind, field, spec, restarts, note) => {
  const write = { ref: { apiVersion, kind, name: 'web' }, fields: [{ path: parsePath(field), before: 'a', after: 'b' }] };
  const after = { apiVersion, kind, spec: { replicas: 3, template, ...spec }, status: behind };
  expect(podEffectOf(write, after)).toEqual({ restarts, note: note && expect.stringContaining(note) });
});
