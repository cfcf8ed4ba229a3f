import { describe, expect, it } from 'vitest';
import { buildObservation } from '../../../../../lab/builders/observation.js';
import { objectsToRead } from '../../../../../src/analysis/explain/harm/find-harm.js';
import { pastUpgrades } from '../../../../../src/analysis/explain/harm/upgrade.js';
import { explained, ingress, predicted, shop, shopMoving, workload } from '../../harm/shop.js';
import { byFlux, byTerraform } from '../releases.js';
import { itIsQuietAbout, itReports, omits, says } from '../table.js';

const exposed = { ingress: { enabled: true, host: 'shop.example.com' } };
const resources = { limits: { memory: '1Gi', cpu: '500m' } };
const prod = { replicas: 4, resources, ...exposed };
const tag = '2.0';
const forgotten = [shop(prod), shop({ tag })];
const scaled = (value) => [{ object: 'Deployment/web', field: 'spec.replicas', value, by: 'kubectl' }];
const autoscaled = (minReplicas) => ({ autoscaling: { enabled: true, minReplicas } });
const balanced = (loadBalancerIP) => ({ service: { type: 'LoadBalancer', loadBalancerIP } });
const withEnv = (env) => workload('Deployment', 'web', { container: { env } });
const calling = (value = '') => withEnv(value ? [{ name: 'HOOK', value }] : undefined);
const pooled = (size, values) => ({
  objects: [withEnv([{ name: 'POOL', value: `${size}` }])],
  values,
  defaults: { maxConnections: 10 },
});
const lost = (rest = {}) => ({ code: 'values-lost', ...rest });

// prettier-ignore
describe('lost values', () => {
  itReports(explained, {
    'a forgotten file, with what followed': [forgotten, lost({
      severity: 'critical',
      summary: says('Revision 2 deleted Ingress/web and cut Deployment/web from 4 replicas to 1', 'lost 5 supplied values'),
      cause: says('--reuse-values'),
      evidence: says('replicas was 4, and the default is 1', 'resources.limits.memory', 'ingress.enabled was true', 'shop.example.com'),
      advice: says('helm get values web -n shop --revision 1', 'helm upgrade web CHART -n shop --version 1.0.0 -f values-1.yaml -f values-2.yaml'),
      remedies: ['rollback to=1', 'restore-field object=Deployment/web field=spec.replicas from=1'],
    })],
    'it after a harmless revision, with no rollback': [[...forgotten, shop({ tag: '2.1' })], lost({ subject: 'revision 2', advice: says('values-1.yaml -f values-3.yaml'), remedies: [says('restore-field')] })],
    'it after a failed revision was rolled back': [[...forgotten, shop({ tag: '3' }, { status: 'failed' }), shop({ tag }, { description: 'Rollback to 2' })], lost({ subject: 'revision 2' })],
    'it together with a new chart': [[shop(prod), shop({ tag }, { chartVersion: '1.1.0' })], lost({ summary: says('deleted Ingress/web and cut') })],
    'one of two files': [[shop({ ...exposed, replicas: 4, workers: 8, resources }), shop({ ...exposed, tag })], lost({ summary: says('cut Deployment/web') })],
    'a file that overrode another': [[shop({ ...prod, workers: 8 }), shop({ replicas: 2, workers: 8 })], lost({ evidence: says('may have been overridden by the same file: replicas') })],
    'settings alone': [[shop({ workers: 8, resources }), shop({ tag })], lost({ severity: 'warning', summary: says("the chart's defaults now apply") })],
    'one setting that a bare --set replaced': [[shop({ resources }), shop({ tag })], lost()],
    'a short value under another name': [[pooled(50, { maxConnections: 50 }), pooled(10, { tag })], lost({ evidence: says('maxConnections was 50, and the default is 10') })],
    'one address': [[shop({ databaseHost: 'db.example.com', replicas: 2 }), shop({ replicas: 2 })], lost({ evidence: says('databaseHost was db.example.com, and the default is localhost') })],
    'a tag that goes back': [[shop({ tag: '3.1' }), shop({ replicas: 2 })], lost({ summary: says('(tag)') })],
    'several dropped fields': [[shop(balanced('192.0.2.1')), shop({ tag })], lost({ summary: says('dropped spec.type', 'dropped spec.loadBalancerIP'), remedies: ['rollback to=1', says('spec.type'), says('spec.loadBalancerIP')] })],
    'one dropped field as just that': [[shop({ ...balanced('192.0.2.1'), logLevel: 'debug' }), shop(balanced(''))], { code: 'field-dropped', remedies: [says('restore-field')] }],
    'a lost claim, with no rollback': [[shop({ persistence: { enabled: true }, replicas: 2 }), shop({ tag })], lost({ remedies: [], advice: says('backup', 'helm upgrade') })],
    'what is left after a part was put back': [[...forgotten, shop({ tag, replicas: 4 })], lost({ summary: omits('replicas') })],
    'where Flux keeps the values': [byFlux({ revisions: forgotten }), lost({ remedies: [], advice: says('in Git') })],
    'where Terraform keeps the values': [byTerraform({ revisions: forgotten }), lost({ advice: says('helm_release') })],
  });

  itIsQuietAbout(explained, {
    'a new tag': [shop(prod), shop({ ...prod, tag })],
    'one dropped override': [shop({ ...prod, workers: 8 }), shop(prod)],
    'the only override, beside a tag': [shop({ resources, tag: '1.5' }), shop({ tag })],
    'an address that is taken out whole': [{ objects: [calling('https://hooks.example.com')], values: { hookUrl: 'https://hooks.example.com', tag } }, { objects: [calling()], values: { tag } }],
    'the end of a debugging session': [shop({ logLevel: 'debug', podAnnotations: { trace: 'everything' } }), shop({ tag })],
    'values that equal the defaults': [shop({ replicas: 1, workers: 2, databaseHost: 'localhost' }), shop({ tag })],
    'values that nothing read': [shop({ a: 'one', b: 'two', url: 'three' }), shop({ tag })],
    'a pin dropped for a newer default': [shop({ tag: '0.9' }), shop({ replicas: 2 })],
    'a feature switched off, with its options': [shop(prod), shop({ replicas: 4, resources, ingress: { enabled: false }, tag })],
    'a null': [shop({ databaseHost: 'db.example.com' }), shop({ databaseHost: null })],
    'values put back': [...forgotten, shop({ ...prod, tag })],
    'a rollback that put them back': [...forgotten, shop(prod, { description: 'Rollback to 1' })],
    'a rollback to before they were given': [shop(), shop(prod), shop({}, { description: 'Rollback to 1' })],
    'a failed upgrade': [shop(prod), shop({ tag }, { status: 'failed' })],
    'a new install over a kept history': [shop(prod), shop({ tag }, { description: 'Install complete' })],
    'what is long past': { revisions: forgotten, daysLater: 15 },
    'what the config ignores': { revisions: forgotten, config: { ignore: [{ release: 'shop/web', reason: 'meant' }] } },
  });

  itReports(predicted, {
    'a forgotten file beforehand': [forgotten, lost({ summary: says('The upgrade deletes Ingress/web and cuts', 'seems to lose 5'), remedies: [] })],
    "an address that falls to a template's own default": [[{ objects: [calling('db.example.com')], values: { host: 'db.example.com' }, templates: { 'templates/app.yaml': '{{ .Values.host | default "localhost" }}' } }, { objects: [calling('localhost')] }], lost({ evidence: says('the default is localhost') })],
    'lost settings beforehand': [[shop({ workers: 8, resources }), shop({ tag })], lost()],
  });

  itIsQuietAbout(predicted, {
    'a new tag beforehand': [shop({ ...prod, tag: '1.5' }), shop({ ...prod, tag })],
    'other values beforehand': [shop({ ...prod, databaseHost: 'a.example.com' }), shop({ replicas: 2, resources: { limits: { memory: '2Gi', cpu: '1' } }, ingress: { enabled: true, host: 'new.example.com' }, databaseHost: 'b.example.com' })],
    'a rename beforehand': [shop({ ...prod, workers: 8 }), shop({ ...prod, fullnameOverride: 'shop' })],
    'one dropped override beforehand': [shop({ ...prod, workers: 8 }), shop(prod)],
  });
});

// prettier-ignore
describe('values that the chart no longer reads', () => {
  const reading = (key) => ({ 'templates/app.yaml': `replicas: {{ .Values.${key} }}` });
  const renamed = (values, rest = {}) => [
    shop(values, { templates: reading('replicas') }),
    { ...shop({}, { chartVersion: '2.0.0', templates: reading('replicaCount'), ...rest }), values },
  ];

  itReports(explained, {
    'moved keys, with the new ones': [[shop(prod), shopMoving(['replicas', 'ingress', 'resources'], prod)], {
      code: 'values-unread',
      summary: says('deleted Ingress/web and cut Deployment/web', 'no longer reads 5 supplied values'),
      cause: says('from 1.0.0 to 2.0.0'),
      evidence: says('probably server.replicas', 'probably server.resources.limits.memory', 'probably server.ingress.enabled'),
    }],
    'a plain setting': [[shop({ workers: 8 }), shopMoving(['workers'], { workers: 8 })], { code: 'values-unread', evidence: says('probably server.workers') }],
    'a renamed key': [renamed({ replicas: 4 }, { defaults: { replicaCount: 1 } }), { code: 'values-unread', evidence: says('probably replicaCount') }],
    'it where --reuse-values kept the old defaults': [renamed({ replicas: 4 }), { code: 'values-unread', evidence: omits('probably') }],
  });

  itIsQuietAbout(explained, {
    'values that moved with the keys': [shop(prod), shopMoving(['replicas', 'ingress', 'resources'], { server: prod })],
    'old keys left beside the new': [shop(prod), shopMoving(['replicas', 'ingress'], { ...prod, server: prod })],
    'keys that were not supplied': [shop(prod), shopMoving(['workers'], prod)],
    'a value that equals the new default': [shop({ workers: 2 }), shopMoving(['workers'], { workers: 2, tag })],
    'values moved afterwards': [shop(prod), shopMoving(['replicas'], prod), shopMoving(['replicas'], { ...prod, server: { replicas: 4 } })],
  });
});

// prettier-ignore
describe('replicas', () => {
  const toAutoscaler = (from, minimum) => [shop({ replicas: from }), shop({ replicas: from, ...autoscaled(minimum) })];

  itReports(explained, {
    'a lost count': [[shop({ replicas: 4 }), shop({ tag })], { code: 'replicas-fell', cause: "The supplied value replicas went missing, and the chart's default is 1.", remedies: [says('restore-field'), 'rollback to=1'] }],
    'a lost autoscaler': [[shop(autoscaled(3)), shop({ tag })], { code: 'replicas-fell', summary: says('from at least 3 replicas to 1') }],
    'a count that left for an autoscaler': [{ revisions: toAutoscaler(10, 2), edits: scaled(2), daysLater: 0 }, { code: 'replicas-fell', cause: says('was removed from the manifest'), advice: says('kubectl scale') }],
    'a new chart that leaves no spare pod': [[{ ...shop({ replicas: 3 }), values: {} }, shop({}, { chartVersion: '2.0.0' })], { code: 'replicas-fell', cause: says('chart changed') }],
    'a hand edit only as a note': [{ revisions: [shop({ replicas: 4 }), shop({ tag })], edits: scaled(4) }, { severity: 'info', rulesOut: [{ runbook: 'reapply' }] }],
  });

  itIsQuietAbout(explained, {
    'a count that is asked for': [shop({ replicas: 4 }), shop({ replicas: 1 })],
    'one asked for with a new chart': [shop({ replicas: 4 }), shop({ replicas: 1 }, { chartVersion: '2.0.0' })],
    'one accepted afterwards': [shop({ replicas: 4 }), shop({ tag }), shop({ tag, replicas: 1 })],
    'an autoscaler that has caught up': { revisions: toAutoscaler(3, 2), edits: scaled(2), daysLater: 0 },
    'an autoscaler that has had time': { revisions: toAutoscaler(10, 2), edits: scaled(2) },
    'an autoscaler switched off': [shop(autoscaled(3)), shop({ autoscaling: { enabled: false } })],
  });

  itReports(predicted, { 'a lost count beforehand': [[shop({ replicas: 4 }), shop({ tag })], { code: 'replicas-fell' }] });
});

// prettier-ignore
describe('failing pods', () => {
  const misdirected = [shop({ databaseHost: 'db.example.com' }), shop({ tag })];
  const pods = { code: 'workload-failing', subject: 'Deployment/web' };
  const explains = async (revisions, reason) => (await explained({ revisions, problems: { 'Deployment/web': { reason } } }))[0]!.explains;

  it('follow from lost values', async () => expect(await explains(misdirected, 'crash')).toContainEqual(pods));
  it.each([
    ['an image cannot be pulled', misdirected, 'image-pull'],
    ['a later revision changed them', [...misdirected, shop({ tag: '3' })], 'crash'],
    ['a later attempt changed them', [...misdirected, shop({ tag: '3' }, { status: 'failed' })], 'crash'],
  ])('keep their own finding where %s', async (_, revisions, reason) => expect(await explains(revisions, reason)).not.toContainEqual(pods));
});

const stored = (persistence) => shop({ persistence: { enabled: true, ...persistence } });

// prettier-ignore
it.each(Object.entries({
  'a new tag': [shop(prod), shop({ ...prod, tag })],
  'an Ingress switched off': [shop(prod), shop({ ...prod, ingress: { enabled: false } })],
  'a renamed Ingress': [{ objects: [ingress('a', 'shop.example.com')] }, { objects: [ingress('b', 'shop.example.com')] }],
  'a kept claim': [stored({ keep: true }), stored({ keep: true, existingClaim: 'web' })],
  'a move to another claim': [stored({}), stored({ existingClaim: 'restored' })],
}))('reads nothing more after %s', async (_, revisions) => {
  expect(pastUpgrades(await buildObservation({ revisions })).map(objectsToRead)).toEqual([[]]);
});
