import { expect, it } from 'vitest';
import { placeValues, valuesOfApplication } from '../../../src/analysis/repairs/deployer-values.js';

const values = { image: { tag: '1.10' }, replicaCount: 3 };
const metadata = { name: 'web', namespace: 'gitops' };
const application = (spec) => ({ apiVersion: 'argoproj.io/v1alpha1', kind: 'Application', metadata, spec });
const underArgo = (spec) =>
  placeValues(values, {
    release: { reconciler: { tool: 'Argo CD', object: application(spec) } },
    deployer: { kind: 'argocd' },
  }).resource.spec;
const parameters = [{ name: 'image.tag', value: '1.9' }];

it("puts values into a HelmRelease's spec, and warns of a reference that overrides them", () => {
  const object = { spec: { valuesFrom: [{ kind: 'ConfigMap', name: 'pins', targetPath: 'image.tag' }] } };
  const scan = { release: { reconciler: { tool: 'Flux', object } }, deployer: { kind: 'flux', helmRelease: metadata } };
  expect(placeValues(values, scan)).toMatchObject({
    resource: { kind: 'HelmRelease', metadata, spec: { values } },
    notes: [expect.stringContaining('image.tag comes from ConfigMap/pins')],
  });
});

it("makes values the spec of an operator's resource", () => {
  const owner = { apiVersion: 'example.com/v1', kind: 'Shop', group: 'example.com', ...metadata };
  expect(placeValues(values, { deployer: { kind: 'operator', owner } }).resource).toEqual({
    apiVersion: 'example.com/v1',
    kind: 'Shop',
    metadata,
    spec: values,
  });
});

// prettier-ignore
it.each([
  ['valuesObject', { source: { helm: { valuesObject: {} } } }, { source: { helm: { valuesObject: values } } }],
  ['its text, which a valuesObject would silence', { source: { helm: { values: 'a: 1' } } }, { source: { helm: { values: 'image:\n  tag: "1.10"\nreplicaCount: 3\n' } } }],
  ['the parameter that overrides one', { source: { helm: { parameters } } }, { source: { helm: { valuesObject: { replicaCount: 3 }, parameters: [{ name: 'image.tag', value: '1.10' }] } } }],
  ['the one of its sources that has a chart', { sources: [{ ref: 'values' }, { chart: 'web', helm: {} }] }, { sources: [{ chart: 'web', helm: { valuesObject: values } }] }],
])("puts values into an Application's %s", (_name, spec, expected) => {
  expect(underArgo(spec)).toEqual(expected);
});

it.each([
  [
    { values: 'image: {tag: old}\na: 1', parameters },
    { image: { tag: '1.9' }, a: 1 },
  ],
  [{ values: 'a: 1', valuesObject: { b: 2 } }, { b: 2 }],
  [{ values: 'a: [' }, {}],
])('reads the values of an Application with %j', (helm, expected) => {
  expect(valuesOfApplication(application({ source: { helm } }))).toEqual(expected);
});
