import { describe, expect, it } from 'vitest';
import { CONTAINER, deployment, renderingOf, service, valuesFor } from './support.js';

describe('findValues without templates', () => {
  const HOST = { name: 'HOST', value: 'db' };
  const DEBUG = { name: 'DEBUG', value: '1' };

  it.each([
    ['a default', { replicaCount: 1 }, deployment({}, { replicas: 1 }), { 'spec.replicas': 3 }, { replicaCount: 3 }],
    [
      'only the tag, as a text',
      { image: { repository: 'acme/web', tag: '1.9' } },
      deployment({ image: 'acme/web:1.9' }),
      { [`${CONTAINER}.image`]: 'acme/web:1.10' },
      { image: { tag: '1.10' } },
    ],
    [
      'an empty tag',
      { image: { repository: 'acme/web', tag: '' } },
      deployment({ image: 'acme/web:1.9' }),
      { [`${CONTAINER}.image`]: 'acme/web:1.10' },
      { image: { tag: '1.10' } },
    ],
    [
      'a default list, whole',
      { extraEnv: [HOST] },
      deployment({ env: [HOST] }),
      { [`${CONTAINER}.env[name=DEBUG]`]: DEBUG },
      { extraEnv: [HOST, DEBUG] },
    ],
    [
      'a map whose entries are the items',
      { env: { HOST: 'db' } },
      deployment({ env: [HOST] }),
      { [`${CONTAINER}.env[name=DEBUG]`]: DEBUG },
      { env: { DEBUG: '1' } },
    ],
    [
      'an empty list',
      { extraEnvVars: [] },
      deployment(),
      { [`${CONTAINER}.env[name=DEBUG]`]: DEBUG },
      { extraEnvVars: [DEBUG] },
    ],
  ])('sets %s', (_, defaults, object, fields, values) => {
    const found = valuesFor(renderingOf({ defaults, objects: [object] }), fields);
    expect(found).toMatchObject({ inputs: [{ confidence: 'likely' }], untraced: [] });
    expect(found.values).toEqual(values);
  });

  it('takes a lost value from the revision that had the field', () => {
    const shell = { service: { loadBalancerIP: '192.0.2.7' } };
    const first = renderingOf({ values: { shell, tag: 'one' }, objects: [service({ loadBalancerIP: '192.0.2.7' })] });
    const second = renderingOf({ values: { tag: 'two' }, objects: [service({})] });
    expect(valuesFor(second, { 'spec.loadBalancerIP': '192.0.2.7' }, [first]).values).toEqual({ tag: 'two', shell });
  });

  it('serves an Argo CD Application, of which only the supplied values are known', () => {
    const { objects } = renderingOf({ objects: [deployment({ image: 'acme/web:1.4' })] });
    const source = { objects, revision: undefined, values: { image: { tag: '1.4' } } };
    expect(valuesFor(source, { [`${CONTAINER}.image`]: 'acme/web:1.4-hotfix' }).values).toEqual({
      image: { tag: '1.4-hotfix' },
    });
  });

  it('does not go back to a default that the chart has since changed', () => {
    const first = renderingOf({ defaults: { tag: '1.0' }, objects: [deployment({ image: 'web:1.0' })] });
    const second = renderingOf({
      chartVersion: '2.0.0',
      defaults: { tag: '2.0' },
      values: { tag: '2.1' },
      objects: [deployment({ image: 'web:2.1' })],
    });
    expect(valuesFor(second, { [`${CONTAINER}.image`]: 'web:1.0' }, [first]).values).not.toEqual({});
  });

  it('changes no value that names an object', () => {
    const object = { ...deployment({ env: [{ name: 'HOST', value: 'shop-web' }] }), metadata: { name: 'shop-web' } };
    const source = renderingOf({ values: { fullnameOverride: 'shop-web' }, objects: [object] });
    expect(valuesFor(source, { [`${CONTAINER}.env[name=HOST].value`]: 'shop-db' }).inputs).toEqual([]);
  });

  it("does not give a sidecar's variable to the main container", () => {
    const object = deployment();
    object.spec.template.spec.containers.push({ name: 'proxy' });
    const source = renderingOf({ defaults: { extraEnv: [] }, objects: [object] });
    expect(valuesFor(source, { 'spec.template.spec.containers[name=proxy].env[name=DEBUG]': DEBUG }).inputs).toEqual(
      [],
    );
  });

  it.each([
    ['a number that is equal by chance', { retries: 1 }],
    ['two values that fit equally', { a: { replicas: 1 }, b: { replicas: 1 } }],
  ])('leaves alone %s', (_, values) => {
    const found = valuesFor(renderingOf({ values, objects: [deployment({}, { replicas: 1 })] }), {
      'spec.replicas': 3,
    });
    expect(found).toMatchObject({ values, inputs: [], untraced: [{ path: ['spec', 'replicas'], isFixed: false }] });
  });
});
