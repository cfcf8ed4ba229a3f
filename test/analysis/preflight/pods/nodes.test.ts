import { expect, it } from 'vitest';
import { findMisfit } from '../../../../src/analysis/preflight/pods/nodes.js';
import { cpu, web } from '../objects.js';
import { podsOf, templateOf } from './support.js';

const node = (labels = {}, taints = []) => ({
  metadata: { name: 'a', labels },
  spec: { taints },
  status: { allocatable: { cpu: '4' } },
});
const tainted = (key) => node({}, [{ key, effect: 'NoSchedule' }]);
const placed = (pod, spec = {}) => web({}, spec, pod);
const onGpu = { nodeSelector: { pool: 'gpu' } };
const apart = {
  affinity: {
    podAntiAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: [
        { topologyKey: 'kubernetes.io/hostname', labelSelector: { matchLabels: { app: 'web' } } },
      ],
    },
  },
};
const full = { ...placed(apart), status: { readyReplicas: 1 } };

it.each([
  ['too large', web(cpu('5')), [node()], 'large enough'],
  ['as large as a node', web(cpu('4')), [node()], undefined],
  ['a resource that no node has', web({ resources: { requests: { 'nvidia.com/gpu': 1 } } }), [node()], 'large enough'],
  ['no nodes', web(cpu('5')), [], undefined],
  ['a selector that matches none', placed(onGpu), [node()], 'nodeSelector'],
  ['a selector that matches one', placed(onGpu), [node(), node({ pool: 'gpu' })], undefined],
  ['a DaemonSet for other nodes', { ...placed(onGpu), kind: 'DaemonSet' }, [node()], undefined],
  ['another scheduler', placed({ ...onGpu, schedulerName: 'volcano' }), [node()], undefined],
  ['a taint', web(), [tainted('dedicated')], 'taint'],
  ['a tolerated taint', placed({ tolerations: [{ operator: 'Exists' }] }), [tainted('dedicated')], undefined],
  ['a taint that passes', web(), [tainted('node.kubernetes.io/not-ready')], undefined],
  ['more pods that keep apart than nodes', placed(apart, { replicas: 2 }), [node()], 'too few'],
  ['a rollout with no spare node', web({ image: 'web:2' }, {}, apart), [node()], 'no old pod may go first', full],
  ['a rollout with a spare node', web({ image: 'web:2' }, {}, apart), [node(), node()], undefined, full],
])('%s', (_, next, nodes, words, live = undefined) => {
  expect(findMisfit(podsOf(next, live), templateOf(next), nodes)?.problem).toEqual(
    words && expect.stringContaining(words),
  );
});
