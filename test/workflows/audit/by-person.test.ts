import { expect, it } from 'vitest';
import { entriesBy } from '../../../src/workflows/audit/by-person.js';

const lee = { id: 'U0LEE', name: 'sam.lee' };
const entries = [
  { event: 'requested', person: lee, requester: lee },
  { event: 'approved', person: { id: 'U0SAM', name: 'sam' }, requester: lee },
  { event: 'step', requester: lee },
  { event: 'terminal', person: { id: 'terminal:root', name: 'root', clusterUser: 'oidc:Ana@example.com' } },
];

it.each([
  ...['sam.lee', '@Sam.Lee', 'Sam Lee', 'lee', 'u0lee', '<@U0LEE>', '<@U0LEE|sam>'].map((typed) => [
    typed,
    ['requested', 'step'],
  ]),
  ...['root', 'terminal:root', 'oidc:ana@example.com', 'ana@example.com', 'ANA'].map((typed) => [typed, ['terminal']]),
  ['sam', ['approved']],
  ['sa', []],
  ['@', []],
])('finds the entries of %s', (typed, events) => {
  expect(entriesBy(typed, entries).entries.map(({ event }) => event)).toEqual(events);
});

it('names those whom a whole name has left out', () => expect(entriesBy('sam', entries).similar).toEqual(['sam.lee']));
