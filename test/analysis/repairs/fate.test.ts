import { expect, it } from 'vitest';
import { shapeOf } from '../../../lab/builders/shapes.js';
import { fateOf } from '../../../src/analysis/repairs/fate.js';
import { parsePath } from '../../../src/model/manifest/field-path.js';
import { setField } from '../../../src/model/manifest/fields.js';
import { deployment } from '../../support/objects.js';

const release = { namespace: 'shop' };
const object = { apiVersion: 'v1', kind: 'ConfigMap', name: 'web' };

it.each([
  ['a number that is now a text', 1, 5, '5', 'kept'],
  ['the old value', 'a', 'b', 'a', 'undone'],
  ['no value', 'a', 'b', undefined, 'undone'],
  ['a third value', 'a', 'b', 'c', 'replaced'],
  ['a removed field that is empty', 'a', undefined, null, 'kept'],
  ['a removed field that is back', 'a', undefined, 'a', 'undone'],
  ['an added item beside a new one', ['a'], ['a', 'b'], ['c', 'b', 'a'], 'kept'],
  ['an added item that a longer list lacks', ['a'], ['a', 'b'], ['a', 'c'], 'undone'],
  ['a first item that another list lacks', undefined, ['b'], ['c'], 'undone'],
  ['a changed argument that is back', ['--v=1'], ['--v=2'], ['--v=1', '--new'], 'undone'],
  ['a changed line in a file that changed elsewhere', 'a: 1\nb: 1\n', 'a: 2\nb: 1\n', 'a: 2\nb: 3\n', 'kept'],
  ['an old line in a file that changed elsewhere', 'a: 1\nb: 1\n', 'a: 2\nb: 1\n', 'a: 1\nb: 3\n', 'undone'],
  ['a line with a third value', 'a: 1\nb: 1\n', 'a: 2\nb: 1\n', 'a: 3\nb: 1\n', 'replaced'],
  ['an old line that other sections have too', 'on\non\noff\n', 'on\noff\noff\n', 'on\non\noff\nnew\n', 'undone'],
  [
    'an old argument that another flag has too',
    ['-w', '8', '-r', '8', '-t', '2'],
    ['-w', '2', '-r', '8', '-t', '2'],
    ['-w', '8', '-r', '8', '-t', '2', '-v'],
    'undone',
  ],
  ['an added line with a comment', 'a: 1\n', 'a: 1\ntimeout: 30\n', 'a: 1\ntimeout: 30 # why\n', 'replaced'],
])('judges %s', (_name, before, after, now, fate) => {
  expect(fateOf({ object, path: ['field'], before, after }, { field: now }, { release, objects: [] })).toBe(fate);
});

it.each([
  ['1Gi', 'undone'],
  ['2048Mi', 'kept'],
  ['3Gi', 'replaced'],
])('goes by the amount of %s', (value, fate) => {
  const ref = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' };
  const path = parsePath('spec.template.spec.containers[name=web].resources.limits.memory');
  const scan = { release, objects: [{ recorded: { ref }, shape: shapeOf(ref) }] };
  const field = { object: ref, path, before: '1024Mi', after: '2Gi' };
  expect(fateOf(field, setField(deployment(), { path, value }), scan)).toBe(fate);
});
