import { beforeAll, expect, it } from 'vitest';
import { refOf } from '../../../src/model/manifest/object-ref.js';
import { lab } from '../../support/lab.js';
import { admin, chartOf, connect, defineKind, deployArgs, deployment, driftOf, edit, newNamespace } from './support.js';

const hpa = (name, target = { kind: 'Deployment', name }) => ({
  apiVersion: 'autoscaling/v2',
  kind: 'HorizontalPodAutoscaler',
  metadata: { name },
  spec: { scaleTargetRef: { apiVersion: 'apps/v1', ...target }, minReplicas: 2, maxReplicas: 6 },
});
const keda =
  (spec, annotations = {}) =>
  (name) => ({
    apiVersion: 'keda.sh/v1alpha1',
    kind: 'ScaledObject',
    metadata: { name, annotations },
    spec: { scaleTargetRef: { name }, ...spec },
  });
const paused = { 'autoscaling.keda.sh/paused-replicas': '0' };

// prettier-ignore
const cases = [
  { title: "the control plane's scaling", scaler: hpa, replicas: 5, by: 'kube-controller-manager', drifted: false },
  { title: "a count within an HPA's bounds", scaler: hpa, replicas: 5, drifted: false },
  { title: "a count within the bounds of the release's own HPA", scaler: hpa, inRelease: true, replicas: 5, drifted: false },
  { title: "a count above an HPA's bounds", scaler: hpa, replicas: 7, drifted: true },
  { title: 'zero under an HPA', scaler: hpa, replicas: 0, drifted: true },
  { title: "another workload's HPA", scaler: (name) => hpa(name, { kind: 'StatefulSet', name }), replicas: 5, drifted: true },
  { title: 'zero under KEDA', scaler: keda({}), replicas: 0, drifted: false },
  { title: "zero below KEDA's minimum", scaler: keda({ minReplicaCount: 1 }), replicas: 0, drifted: true },
  { title: "KEDA's idle count", scaler: keda({ minReplicaCount: 2, idleReplicaCount: 0 }), replicas: 0, drifted: false },
  { title: "KEDA's paused count", scaler: keda({ minReplicaCount: 2 }, paused), replicas: 0, drifted: false },
].map((entry, index) => ({ ...entry, workload: deployment(`web-${index}`, { replicas: 3 }), scaler: entry.scaler(`web-${index}`) }));

let namespace, report;

beforeAll(async () => {
  namespace = await newNamespace('scaled');
  const anything = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
  if (!(await admin.discovery.resource('keda.sh/v1alpha1', 'ScaledObject')))
    await defineKind('keda.sh', 'ScaledObject', anything, 'v1alpha1');
  const objects = cases.flatMap(({ workload, scaler, inRelease }) => (inRelease ? [workload, scaler] : [workload]));
  await lab.helm(4, deployArgs(namespace, await chartOf(objects)));
  for (const { workload, scaler, inRelease, replicas, by } of cases) {
    if (!inRelease) await admin.create({ ...refOf(scaler), namespace }, scaler);
    await edit(namespace, workload, { spec: { replicas } }, by);
  }
  report = await driftOf(namespace, { showIgnored: true });
  // While KEDA's kind is served, every limited account in other tests lacks the right to list it.
  return () => lab.kubectl(['delete', 'customresourcedefinition', 'scaledobjects.keda.sh']);
});

it.each(cases)('$title: drifted is $drifted', ({ workload, replicas, drifted }) => {
  const entries = drifted ? report.drift : report.ignored;
  expect(entries).toContainEqual(
    expect.objectContaining({ name: workload.metadata.name, path: 'spec.replicas', recorded: 3, live: replicas }),
  );
});

it('needs no right to list KEDA objects where an HPA explains the count', async () => {
  const rules = [{ apiGroups: ['', 'apps', 'autoscaling'], resources: ['*'], verbs: ['get', 'list'] }];
  const { unreadable } = await driftOf(namespace, { cluster: await connect(await lab.account(rules)) });
  expect(unreadable.map(({ object }) => object)).toEqual(
    cases.slice(3).map((_, index) => `Deployment/web-${index + 3}`),
  );
  expect(unreadable[0].reason).toContain('list scaledobjects.keda.sh');
});
