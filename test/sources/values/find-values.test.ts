import { expect, it } from 'vitest';
import { formatPath } from '../../../src/model/manifest/field-path.js';
import { findValues } from '../../../src/sources/values/find-values.js';
import { DEFAULTS, TEMPLATES } from './shop-chart.js';
import { CONTAINER, objectOf, shop, valuesFor } from './support.js';

const DEBUG = { name: 'DEBUG', value: '1' };
const PROXY = 'spec.template.spec.containers[name=proxy]';

function ask(source, place, value, earlier = []) {
  const [kind, field] = place.split(' ');
  return valuesFor(source, { [field]: value }, earlier, objectOf(source, kind));
}

// prettier-ignore
it.each([
  ['a count', 'Deployment spec.replicas', 3, { replicaCount: 3 }],
  ['only the tag, as a text', `Deployment ${CONTAINER}.image`, 'acme/web:1.10', { image: { tag: '1.10' } }],
  ['a repository and a tag', `Deployment ${CONTAINER}.image`, 'acme/new:2.0', { image: { repository: 'acme/new', tag: '2.0' } }],
  ['part of an argument', `Deployment ${CONTAINER}.args`, ['--log=debug'], { logLevel: 'debug' }],
  ['a value with its switch', `Deployment ${CONTAINER}.args`, ['--log=info', '--metrics=/stats'], { metrics: { enabled: true, path: '/stats' } }],
  ["the default list with one more item", `Deployment ${CONTAINER}.env[name=DEBUG]`, DEBUG, { extraEnv: [...DEFAULTS.extraEnv, DEBUG] }],
  ['an entry of a map that becomes a list', `Deployment ${PROXY}.env[name=DEBUG]`, DEBUG, { env: { DEBUG: '1' } }],
  ['a key of a copied block', 'Deployment spec.template.metadata.annotations.team', 'shop', { podAnnotations: { team: 'shop' } }],
  ['an item of a list', 'Service spec.loadBalancerSourceRanges', ['192.0.2.0/24'], { service: { ranges: ['192.0.2.0/24'] } }],
  ['a key of a Secret', 'Secret data.token', btoa('new token'), { token: 'new token' }],
  ['a line of a file, which stays a template', 'ConfigMap data["app.conf"]', 'name = web\nworkers = 2\ntimeout = 60\n', { config: DEFAULTS.config.replace('30', '60') }],
])('gives %s', (_, place, value, values) => {
  const found = ask(shop({ retries: 2 }), place, value);
  expect(found.values).toEqual({ retries: 2, ...values });
  expect(found).toMatchObject({ untraced: [], alsoSets: [] });
});

it('is certain where it had nothing to guess', () => {
  expect(ask(shop(), 'Deployment spec.replicas', 3).inputs).toEqual([
    { path: ['replicaCount'], confidence: 'certain', basis: 'app/templates/deployment.yaml renders the field from it' },
  ]);
});

it('drops a supplied value for a field that should go', () => {
  const source = shop({ podAnnotations: { team: 'shop' } });
  expect(ask(source, 'Deployment spec.template.metadata.annotations.team', undefined).values).toEqual({});
});

it('says what else a value feeds', () => {
  const { values, alsoSets } = ask(shop(), 'Service spec.ports[name=http].targetPort', 9090);
  expect(values).toEqual({ port: 9090 });
  expect(alsoSets.map(({ path }) => formatPath(path))).toEqual([`${CONTAINER}.ports[name=http].containerPort`]);
});

it('switches an object on and off', () => {
  const on = shop({ ingress: { enabled: true } });
  const ingress = objectOf(on, 'Ingress');
  expect(findValues(shop(), [{ rendered: undefined, wanted: ingress }], []).values).toEqual(on.values);
  expect(findValues(on, [{ rendered: ingress, wanted: undefined }], []).values).toEqual({
    ingress: { enabled: false },
  });
});

it('finds the template of an object that comes back in the revision that had it', () => {
  const on = shop({ ingress: { enabled: true } });
  const wanted = { ...objectOf(on, 'Ingress'), template: undefined };
  expect(findValues(shop(), [{ rendered: undefined, wanted }], [on]).inputs).toMatchObject([{ confidence: 'certain' }]);
});

it('restores no more of an earlier revision than the field needs', () => {
  const earlier = shop({ extraEnv: [{ name: 'OLD', value: 'x' }, DEBUG], replicaCount: 5 });
  const found = ask(shop(), `Deployment ${CONTAINER}.env[name=DEBUG]`, DEBUG, [earlier]);
  expect(found.values).toEqual({ extraEnv: [DEBUG, ...DEFAULTS.extraEnv] });
  expect(found.inputs).toMatchObject([{ basis: expect.stringContaining('earlier revision') }]);
});

it.each([
  ['a number that the template spells out', 'Deployment spec.revisionHistoryLimit', 1, true],
  ['a field that the template never mentions', 'Service spec.externalTrafficPolicy', 'Local', true],
  ['an argument that no value adds', `Deployment ${CONTAINER}.args`, ['--log=info', '--fast'], false],
  ['what a lookup gave', 'ConfigMap data.cookie', 'other', false],
])('gives no values for %s', (_, place, value, isFixed) => {
  expect(ask(shop(), place, value)).toMatchObject({ values: {}, inputs: [], untraced: [{ isFixed }] });
});

it('gives no values that the chart refuses', () => {
  const guard = '{{ if gt (int .Values.replicaCount) 2 }}{{ fail "too many" }}{{ end }}';
  const source = shop({}, { templates: { ...TEMPLATES, 'templates/guard.yaml': guard } });
  expect(ask(source, 'Deployment spec.replicas', 3).inputs).toEqual([]);
});

it("gives no values that the chart's schema refuses", () => {
  const source = shop({}, { schema: { properties: { logLevel: { type: 'string', enum: ['info', 'debug'] } } } });
  const found = (level) => ask(source, `Deployment ${CONTAINER}.args`, [`--log=${level}`]).values;
  expect([found('debug'), found('trace')]).toEqual([{ logLevel: 'debug' }, {}]);
});

it('turns no switch that does more than was asked', () => {
  const extra = '{{ if .Values.metrics.enabled }}{apiVersion: v1, kind: Service, metadata: {name: metrics}}{{ end }}';
  const source = shop({}, { templates: { ...TEMPLATES, 'templates/metrics.yaml': extra } });
  expect(ask(source, `Deployment ${CONTAINER}.args`, ['--log=info', '--metrics=/metrics']).inputs).toEqual([]);
});
