import { expect, it } from 'vitest';
import { matchToFiring } from '../../../src/workflows/alerts/same-alert.js';

const MINUTE = 60_000;
const at = (minute) => new Date(minute * MINUTE).toISOString();
const alert = (start, series = 'A') => ({ id: `${series}@${start}`, series, startsAt: at(start) });
const open = (start, heard, series?) => ({ ...alert(start, series), heardAt: heard * MINUTE });
const fires = (start, received) => ({ ...alert(start), endsAt: null, receivedAt: received * MINUTE });
const ends = (start, end) => ({ ...alert(start), endsAt: at(end), receivedAt: end * MINUTE });

it.each([
  ['a repeat', [open(10, 11)], [fires(10, 20)], 'A@10'],
  ["a second Prometheus's start", [open(10, 11)], [fires(9, 20), fires(10.5, 21)], 'A@10 A@10'],
  ['a new start after a silence', [open(10, 11)], [fires(500, 501)], 'A@500'],
  ['a resolution with a start that Kedge never saw', [open(10, 11)], [ends(14, 30)], '-A@10'],
  ['a resolution after two starts', [open(10, 11), open(500, 501)], [ends(500, 510)], '-A@10 -A@500'],
  ['a late resolution of an earlier time', [open(10, 11)], [ends(1, 5)], '-A@1'],
  ['a resolution of another series', [open(10, 11, 'B')], [ends(14, 30)], '-A@14'],
  ['all that in one batch', [], [fires(10, 11), fires(9, 12), ends(14, 30), fires(31, 32)], 'A@10 A@10 -A@10 A@31'],
])('knows which alert is meant by %s', (_name, firing, deliveries, expected) => {
  const matched = matchToFiring(deliveries, new Map(firing.map((each) => [each.id, each])), firing);
  expect(matched.map(({ id, endsAt }) => `${endsAt ? '-' : ''}${id}`).join(' ')).toBe(expected);
});
