import fc from 'fast-check';
import { expect, it } from 'vitest';
import { diffFields, fieldsOf } from '../../../src/model/manifest/field-diff.js';
import { formatPath, parsePath } from '../../../src/model/manifest/field-path.js';
import { getField } from '../../../src/model/manifest/fields.js';
import { findObject, formatObject } from '../../../src/model/manifest/object-ref.js';

const text = fc.oneof(fc.string({ unit: fc.constantFrom(...'ab01.[]="\', \\/*-\né') }), fc.string({ unit: 'binary' }));

it('reads back every path that it prints', () => {
  const selector = fc.dictionary(fc.constantFrom('name', 'port', 'mountPath'), text, { minKeys: 1 });
  const paths = fc.array(fc.oneof(text, fc.nat(), selector), { minLength: 1 });
  fc.assert(
    fc.property(paths, (path) => void expect(parsePath(formatPath(path))).toEqual(path)),
    { seed: 1, numRuns: 1000 },
  );
});

it('prints paths that lead to the fields that differ', () => {
  const key = fc.constantFrom('name', 'port', 'protocol', 'a.b');
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 2 },
      fc.constantFrom('a', 'b', 'TCP', 1, 2, null),
      fc.array(fc.dictionary(key, tie('value')), { maxLength: 3 }),
    ),
  }));
  const property = fc.property(value, value, (left, right) => {
    const [old, fresh] = [{ spec: left }, { spec: right }];
    for (const { path, before, after } of diffFields(old, fresh)) {
      const read = parsePath(formatPath(path));
      expect([getField(old, read), getField(fresh, read)]).toEqual([before, after]);
    }
    for (const path of fieldsOf(old)) expect(getField(old, parsePath(formatPath(path)))).toBeDefined();
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

it.each([
  ['.spec.replicas', ['spec', 'replicas']],
  ['metadata.annotations[a.b/c]', ['metadata', 'annotations', 'a.b/c']],
  ["metadata.annotations['a.b/c']", ['metadata', 'annotations', 'a.b/c']],
  ['ports[port=53, protocol=UDP].name', ['ports', { port: '53', protocol: 'UDP' }, 'name']],
  ['args[0]', ['args', 0]],
])('reads %s as people type it', (typed, path) => expect(parsePath(typed)).toEqual(path));

it.each(['', 'a..b', 'a.', 'a[', 'a[]', 'a b', 'a["\\x"]'])('refuses %j', (typed) => {
  expect(() => parsePath(typed)).toThrow(/not a field path/);
});

it("takes kubectl's short name for a kind, unless another kind has that name", () => {
  const [service, deployment, custom] = [
    { apiVersion: 'v1', kind: 'Service', name: 'web' },
    { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' },
    { apiVersion: 'example.com/v1', kind: 'Deploy', name: 'other' },
  ].map((ref) => ({ ref }));
  const find = (text, ...objects) => findObject(text, [service, deployment, ...objects], 'home', 'It');
  expect([find('svc/web'), find('home/deploy.apps/web')]).toEqual([service, deployment]);
  expect(find('deploy/other', custom)).toBe(custom);
  expect(() => find('deploy/web', custom)).toThrow('It has no deploy/web.');
});

it('finds every object by the name that it prints', () => {
  const objects = [
    { apiVersion: 'v1', kind: 'Service', name: 'web' },
    { apiVersion: 'serving.knative.dev/v1', kind: 'Service', name: 'web' },
    { apiVersion: 'v1', kind: 'Service', name: 'web', namespace: 'other' },
    { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', name: 'system:web.reader' },
  ].map((ref) => ({ ref }));
  const refs = objects.map(({ ref }) => ref);
  expect(refs.map((ref) => findObject(formatObject(ref, 'home', refs), objects, 'home', ''))).toEqual(objects);
});
