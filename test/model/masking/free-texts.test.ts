import { describe, expect, it } from 'vitest';
import { parsePath } from '../../../src/model/manifest/field-path.js';
import { Masker } from '../../../src/model/masking/masker.js';
import { deployment } from '../../support/objects.js';

const hiding = () => new Masker({ readsFreeText: false });
const at = (kind, field, value) => hiding().value(kind, parsePath(field), value);

describe('by place', () => {
  it.each([
    ['ConfigMap', 'data.name'],
    ['ConfigMap', 'binaryData.image'],
    ['Deployment', 'spec.template.spec.containers[name=web].env[name=HOST].value'],
    ['Deployment', 'spec.template.spec.containers[name=web].args[0]'],
    ['Deployment', 'spec.template.spec.containers[name=web].livenessProbe.exec.command[1]'],
    ['Deployment', 'spec.template.spec.containers[name=web].livenessProbe.httpGet.path'],
    ['Ingress', 'metadata.annotations["nginx.ingress.kubernetes.io/server-snippet"]'],
    ['Prometheus', 'spec.anyNewField'],
    ['HelmRelease', 'spec.values.greeting.name'],
    ['', 'env.serviceName'],
    ['', 'config.greeting'],
  ])('hides %s %s', (kind, field) => expect(at(kind, field, 'wombat')).toBe('(hidden)'));

  it.each([
    ['spec.replicas', 3],
    ['spec.paused', true],
    ['metadata.labels.team', 'shop'],
    ['metadata.annotations["meta.helm.sh/release-name"]', 'web'],
    ['spec.template.spec.containers[name=web].image', 'registry.example/web:1.2'],
    ['spec.template.spec.containers[name=web].resources.limits.memory', '1Gi'],
    ['spec.template.spec.containers[name=web].env[name=A].valueFrom', { secretKeyRef: { name: 'db', key: 'a' } }],
    ['spec.loadBalancerIP', '192.0.2.1'],
  ])('shows %s', (field, value) => expect(at('Deployment', field, value)).toEqual(value));

  it('hides a name that is not a single word, and a number in a file or variable', () => {
    expect([at('Alert', 'spec.name', 'a b'), at('', 'env.PORT', 4711)]).toEqual(['(hidden)', '(hidden)']);
  });

  it('hides a supplied value that the chart put into free text, whatever its key', () => {
    const masker = hiding().learnObjects([{ kind: 'ConfigMap', data: { a: 'x=wombat\ny=471108\n' } }]);
    const values = { name: 'wombat', code: 471108, tag: '1.2.3' };
    expect(masker.value('', [], values)).toEqual({ name: '(hidden)', code: '(hidden)', tag: '1.2.3' });
  });

  it('says which argument changed', () => {
    const [, after] = hiding().pair('Pod', ['args'], ['a', 'b'], ['a', 'c']);
    expect(after).toEqual(['(hidden)', '(hidden, changed)']);
  });

  it('hides from a reader that nobody named', () => {
    expect(new Masker().value('ConfigMap', ['data', 'a'], 'wombat')).toBe('(hidden)');
  });

  it('takes free text for no secret, so that a plan may write it', () => {
    expect(hiding().hides('ConfigMap', ['data', 'a'], 'wombat')).toBe(false);
  });
});

describe('in a message', () => {
  const file = 'kind: container\nthe brown wombat sleeps all day\nanimal: greywombat\ncode wombat42 here\n';
  const masker = hiding().learnObjects([
    { kind: 'ConfigMap', data: { file, short: 'emu' } },
    deployment({}, { image: 'shop-frontend:1', args: ['shop-frontend'] }),
  ]);

  it.each([
    `too long: ${file}`,
    `Invalid value: ${JSON.stringify(file)}: too long`,
    'near brown wombat sleeps all',
    'unknown animal greywombat',
    'bad code wombat42',
    'no "emu" here',
    'Invalid value: "wombat": never read by Kedge',
    'cannot read "a wombat from Git"',
    'error when applying patch: {"data":{"a":"wombat"}} to: web',
    'Invalid value: core.PodSpec{Args:[]string{wombat}}: field is immutable',
  ])('hides the text in %j', (message) => expect(masker.text(message)).not.toMatch(/wombat|emu/));

  it.each([
    'admission webhook "policy.example.com" denied the request: replicas must be at least 2',
    'Back-off pulling image "shop-frontend:1"',
    'conflict with "kubectl-edit" using apps/v1: .spec.replicas',
  ])('leaves %j', (message) => expect(masker.text(message)).toBe(message));

  it("hides what Kedge's own sentence quotes, and leaves a common word that a file has too", () => {
    expect(masker.sentence('The container says: the brown wombat sleeps')).toBe('The container says: (hidden)');
  });
});
