import { expect, it } from 'vitest';
import { buildObservation } from '../../../../lab/builders/observation.js';
import { fieldDropped } from '../../../../src/analysis/explain/diagnoses/field-dropped.js';
import { deployment, service } from '../../../support/objects.js';
import { says } from './table.js';

const ip = '192.0.2.1';
const has = { objects: [service({ loadBalancerIP: ip })], values: { ip } };
const lacks = (rest = {}) => ({ objects: [service()], ...rest });
const change = (before, after) => [{ objects: [before].flat() }, { objects: [after].flat() }];
const object = (apiVersion, kind, spec, annotations) => ({
  apiVersion,
  kind,
  metadata: { name: 'web', annotations },
  spec,
});
const ingress = (...rest) => object('networking.k8s.io/v1', 'Ingress', ...rest);
const budget = (spec) => object('policy/v1', 'PodDisruptionBudget', spec);
const tls = [{ hosts: ['a.example.com'], secretName: 'tls' }];
const context = { runAsUser: 1000, fsGroup: 1000 };
const claim = { name: 'data', persistentVolumeClaim: { claimName: 'data' } };
const underFlux = ({ objects: [first] }) => ({
  objects: [service(first.spec, { labels: { 'helm.toolkit.fluxcd.io/name': 'shop' } })],
});
const restores = (field, from = 1) => ({ remedy: { inputs: { field, from } } });

// prettier-ignore
const findings = {
  'later-revisions': [[has, has, lacks(), lacks(), lacks()], { ...restores('spec.loadBalancerIP', 2), summary: says('in revision 3') }],
  'dropped-twice': [[has, lacks(), has, lacks()], restores('spec.loadBalancerIP', 3)],
  'failed-first': [[has, lacks({ status: 'failed' }), lacks()], { summary: says('in revision 3'), evidence: expect.arrayContaining([says('revision 2 (failed)')]) }],
  'restored-in-vain': [[has, lacks(), { ...has, status: 'failed' }], restores('spec.loadBalancerIP')],
  gap: [[has, lacks({ number: 7 })], { summary: says('at or before revision 7') }],
  'rendered-empty': [[has, { objects: [service({ loadBalancerIP: null })], values: { ip: '' } }], { cause: says('ip became empty') }],
  'new-chart': [[has, lacks({ values: { ip }, chartVersion: '2.0.0' })], { cause: says('chart changed from 1.0.0 to 2.0.0') }],
  'same-inputs': [[has, lacks({ values: { ip } })], { cause: says('rendered differently') }],
  'two-values': [[{ ...has, values: { a: ip, b: ip } }, lacks()], { cause: says('The exact cause is unknown: several supplied values') }],
  'finished-by-kedge': [[has, lacks({ description: 'Kedge finish-upgrade, run 1' })], restores('spec.loadBalancerIP')],
  flux: [[underFlux(has), underFlux(lacks())], { remedy: null, advice: says('HelmRelease/shop') }],
  'type-itself': [change(has.objects, service({ type: undefined })), restores('spec.type')],
  'whole-selector': [change(service({ selector: { a: 'b', c: 'd' } }), service()), restores('spec.selector')],
  'node-port': [change(service({ ports: [{ name: 'http', port: 80, nodePort: 30080 }] }), service()), { ...restores('spec.ports[name=http].nodePort'), severity: 'warning' }],
  'internal-balancer': [change(service({}, { annotations: { 'networking.gke.io/load-balancer-type': 'Internal', note: 'x' } }), service()), restores('metadata.annotations["networking.gke.io/load-balancer-type"]')],
  tls: [change(ingress({ tls }), ingress({})), { ...restores('spec.tls'), severity: 'critical' }],
  claim: [change(deployment({ volumes: [claim, { name: 'tmp' }] }), deployment({ volumes: [{ name: 'tmp' }] })), restores('spec.template.spec.volumes[name=data]')],
  'item-of-lost-list': [[{ objects: [deployment({ volumes: [claim, { name: 'tmp' }] })], values: { extra: [claim, { name: 'x' }] } }, { objects: [deployment({ volumes: [{ name: 'tmp' }] })] }], { cause: 'The supplied value extra[name=data] went missing.' }],
  'item-under-its-name': [[{ objects: [deployment({ volumes: [claim, { name: 'tmp' }] })], values: { claims: { data: 'data' } } }, { objects: [deployment({ volumes: [{ name: 'tmp' }] })] }], { cause: 'The supplied value claims.data went missing.' }],
  unmounted: [change(deployment({ volumes: [claim] }, { volumeMounts: [{ name: 'data', mountPath: '/d' }] }), deployment({ volumes: [claim] })), { ...restores('spec.template.spec.containers[name=web].volumeMounts'), severity: 'critical' }],
  'supplied-map': [[{ objects: [deployment({ securityContext: context })], values: { pod: context } }, { objects: [deployment()] }], { ...restores('spec.template.spec.securityContext'), cause: 'The supplied value pod went missing.' }],
};

// prettier-ignore
const quiet = {
  restored: [has, lacks(), has],
  'only-failed-dropped': [has, lacks({ status: 'failed' })],
  'only-failed-had': [lacks(), { ...has, status: 'failed' }, lacks()],
  'keep-live': [has, lacks({ description: 'Kedge keep-live, run 1' })],
  undo: [has, lacks(), has, lacks({ description: 'Kedge undo of run 1' }), lacks()],
  'object-left': [has, { objects: [] }],
  'type-changed': change(has.objects, service({ type: 'ClusterIP' })),
  'moved-to-annotation': change(has.objects, service({}, { annotations: { 'example.com/address': ip } })),
  'class-modernised': change(ingress({}, { 'kubernetes.io/ingress.class': 'alb' }), ingress({ ingressClassName: 'alb' })),
  'other-bound': change(budget({ minAvailable: 1 }), budget({ maxUnavailable: 1 })),
  'switched-off': [{ objects: [ingress({ tls })] }, { objects: [ingress({})], values: { tls: { enabled: false }, tag: 'b' } }],
  'pods-relabelled': change([service({ selector: { app: 'web', v: '1' } }), deployment({}, {}, { app: 'web', v: '1' })], [service({ selector: { app: 'web' } }), deployment()]),
  'port-left-since': [...change(service({ ports: [{ name: 'old', port: 81, nodePort: 30081 }] }), service({ ports: [{ name: 'old', port: 81 }] })), lacks()],
  'was-default': change(service({ externalTrafficPolicy: 'Cluster', loadBalancerIP: '' }), service()),
  'scratch-unmounted': change(deployment({ volumes: [{ name: 'tmp' }] }, { volumeMounts: [{ name: 'tmp', mountPath: '/t' }] }), deployment({ volumes: [{ name: 'tmp' }] })),
  harmless: change(deployment({ terminationGracePeriodSeconds: 30 }, { env: [{ name: 'A', value: 'b' }] }), deployment()),
};

const found = async (revisions) =>
  fieldDropped
    .diagnose(await buildObservation({ name: 'shop', revisions, applied: [] }))
    .map((each) => ({ ...each, remedy: each.remedies[0] ?? null }));

it.each(Object.entries(findings))('reports %s', async (_name, [history, expected]) => {
  expect(await found(history)).toMatchObject([expected]);
});

it("reports a Service that fell back to the chart's default type when its values went missing", async () => {
  const typed = { ...has, values: { service: { type: 'LoadBalancer', ip } } };
  expect(await found([typed, { objects: [service({ type: 'ClusterIP' })] }])).toMatchObject([
    { ...restores('spec.type'), cause: says('service.type went missing') },
    restores('spec.loadBalancerIP'),
  ]);
});

it('says what to change in Terraform too', async () => {
  const history = [has, lacks()].map((revision) => ({ ...revision, manager: 'terraform-provider-helm' }));
  expect(await found(history)).toMatchObject([{ ...restores('spec.loadBalancerIP'), advice: says('helm_release') }]);
});

it.each(Object.entries(quiet))('is quiet about %s', async (_name, history) => {
  expect(await found(history)).toEqual([]);
});
