import { expect, it } from 'vitest';
import { subjectOf } from '../../../src/workflows/alerts/subject.js';

const stateMetrics = {
  job: 'kube-state-metrics',
  service: 'kps-kube-state-metrics',
  pod: 'kps-kube-state-metrics-7d9c5-x2b4k',
};
const shop = { namespace: 'shop' };

// prettier-ignore
it.each([
  ['a rollout', { ...stateMetrics, ...shop, deployment: 'web' }, 'shop Deployment/web'],
  ['a crash loop', { ...stateMetrics, ...shop, pod: 'web-0', uid: '1' }, 'shop Pod/web-0'],
  ['a failed Job', { ...stateMetrics, ...shop, job_name: 'seed' }, 'shop Job/seed'],
  ['a quota', { ...stateMetrics, ...shop, resourcequota: 'team' }, 'shop'],
  ['a node', { ...stateMetrics, namespace: 'monitoring', node: 'a' }, ''],
  ["a node's disk", { job: 'node-exporter', namespace: 'monitoring', pod: 'kps-node-exporter-b2c4d', service: 'kps-node-exporter' }, ''],
  ['a PersistentVolume', { ...stateMetrics, namespace: 'monitoring', persistentvolume: 'a' }, ''],
  ['a sum by namespace and node', { job: 'kubelet', ...shop, node: 'a' }, 'shop'],
  ['a pod, with its node', { job: 'kubelet', ...shop, pod: 'web-0', node: 'a' }, 'shop Pod/web-0'],
  ["the exporter's own crash", { ...stateMetrics, namespace: 'monitoring', uid: '1' }, `monitoring Pod/${stateMetrics.pod}`],
  ['the exporter being down', { ...stateMetrics, pod: '', alertname: 'TargetDown', namespace: 'monitoring' }, `monitoring Service/${stateMetrics.service}`],
  ['throttling', { job: 'kubelet', service: 'kps-kubelet', ...shop, pod: 'web-0' }, 'shop Pod/web-0'],
  ['a full volume', { job: 'kubelet', service: 'kps-kubelet', ...shop, persistentvolumeclaim: 'data' }, 'shop PersistentVolumeClaim/data'],
  ['a scrape without honorLabels', { ...stateMetrics, namespace: 'monitoring', exported_namespace: 'shop', exported_pod: 'web-0' }, 'shop Pod/web-0'],
  ['an ingress controller', { namespace: 'ingress', pod: 'nginx-0', service: 'nginx', exported_namespace: 'shop', exported_service: 'web' }, 'shop Service/web'],
  ["an application's own metric", { ...shop, job: 'web', pod: 'web-0', service: 'web' }, 'shop Pod/web-0 Service/web'],
  ['a recording rule', { ...shop, workload: 'db', workload_type: 'statefulset' }, 'shop StatefulSet/db'],
  ['annotation-based scraping', { kubernetes_namespace: 'shop', kubernetes_pod_name: 'web-0' }, 'shop Pod/web-0'],
  ['Flux', { namespace: 'monitoring', exported_namespace: 'shop', customresource_kind: 'HelmRelease', name: 'web' }, 'shop HelmRelease/web'],
  ['Argo CD', { namespace: 'argocd', dest_namespace: 'shop', name: 'web', pod: 'controller-0' }, 'shop Application/web'],
  ['nothing', { pod: 'web-0' }, ''],
])('reads the labels of an alert about %s', (_name, labels, expected) => {
  const { namespace, objects } = subjectOf(new Map(Object.entries(labels)));
  expect([namespace, ...objects.map(({ kind, name }) => `${kind}/${name}`)].join(' ')).toBe(expected);
});

it.each([
  '*',
  '..',
  '.',
  'prod/shop',
  '../kube-system',
  'a%2fb',
  'a,b=c',
  'Web',
  '-A',
  'web\n',
  '<!channel>',
  'a'.repeat(254),
])('takes %j for no name', (text) => {
  const read = (labels) => subjectOf(new Map(Object.entries(labels)));
  expect(read({ namespace: text, pod: 'web-0' })).toEqual({ objects: [] });
  expect(read({ namespace: 'shop', exported_namespace: text, pod: 'web-0' })).toEqual({ objects: [] });
  expect(read({ namespace: 'shop', deployment: text })).toEqual({ namespace: 'shop', objects: [] });
});
