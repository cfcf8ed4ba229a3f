import { expect, it } from 'vitest';
import { withUndos } from '../../../src/workflows/runs/undone.js';

const run = (id, undoes, facts) => ({ id, undoes, state: 'succeeded', createdAt: id, ...facts });

it.each([
  ['an undo that succeeded', [run('a'), run('b', 'a')], ['b', undefined]],
  ['one that was reverted', [run('a'), run('b', 'a', { state: 'reverted' })], [undefined, undefined]],
  [
    'one that was itself undone',
    [run('a', undefined, { undoneBy: 'b' }), run('b', 'a'), run('c', 'b')],
    [undefined, 'c', undefined],
  ],
  ['and undone again', [run('a'), run('b', 'a'), run('c', 'b'), run('d', 'c')], ['b', undefined, 'd', undefined]],
  ['one that is no longer listed', [run('a', undefined, { undoneBy: 'b' })], ['b']],
])('counts %s', (_what, runs, undoneBy) => {
  expect(withUndos(runs).map((each) => each.undoneBy)).toEqual(undoneBy);
});
