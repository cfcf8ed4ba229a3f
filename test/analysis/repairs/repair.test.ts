import { expect, it } from 'vitest';
import { fateOf } from '../../../src/analysis/repairs/repair.js';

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
])('judges %s', (_name, before, after, now, fate) => {
  expect(fateOf({ object, path: ['field'], before, after }, { field: now })).toBe(fate);
});
