import { expect, it } from 'vitest';
import { windowOfFlags } from '../../src/commands/time-flags.js';

const now = Date.parse('2027-01-31T12:00:00.500Z');
const windowOf = (flags) =>
  Object.values(windowOfFlags(flags, 7_200_000, now)).map((time) => new Date(time).toJSON()?.slice(0, 19));

it.each([
  [{}, ['2027-01-31T10:00:00', undefined]],
  [{ since: '1h30m' }, ['2027-01-31T10:30:00', undefined]],
  [{ until: '1d' }, ['2027-01-30T10:00:00', '2027-01-30T12:00:00']],
  [{ since: '2027-01-30', until: '2027-01-30' }, ['2027-01-30T00:00:00', '2027-01-31T00:00:00']],
  [{ since: '2027-01-31T09:00+01:00' }, ['2027-01-31T08:00:00', undefined]],
  [{ until: '2027-01-31' }, ['2027-01-31T10:00:00', '2027-02-01T00:00:00']],
  [{ since: '99999999999999d' }, ['1970-01-01T00:00:00', undefined]],
])('reads %j', (flags, window) => expect(windowOf(flags)).toEqual(window));

it.each([
  [{ since: 'yesterday' }, '--since is not a time'],
  [{ until: '2027-02-31' }, '--until is not a time'],
  [{ since: '1h', until: '3h' }, 'is not before --until'],
  [{ since: '1h', until: '1h' }, 'is not before --until'],
  [{ since: '2027-01-31T13:00' }, '--since is in the future'],
])('refuses %j', (flags, problem) => expect(() => windowOf(flags)).toThrow(problem));
