import { expect, it } from 'vitest';
import { alertEvents } from '../../../src/workflows/timeline/alert-events.js';
import { afternoon, at, linesOf } from '../../analysis/timeline/support.js';

const iso = (time) => (time ? new Date(at(time)).toISOString() : null);
const alert = ([start, end, object = null]) => ({
  place: { cluster: 'prod', namespace: 'shop', release: 'web' },
  alert: { name: 'Down', severity: null, object, startsAt: iso(start), endsAt: iso(end) },
});

it.each([
  [
    'one that began earlier',
    [['13:00', '14:30']],
    ['13:00 Alert Down fired.', '14:30 Alert Down resolved, after 90 minutes.'],
  ],
  ['one that ends later', [['15:00', '17:00']], ['15:00 Alert Down fired.']],
  ['one that has no end', [['15:00']], ['15:00 Alert Down fired. Kedge has not heard that it is resolved.']],
  ['none that ended earlier', [['12:00', '13:00']], []],
  [
    'a storm as one, which is resolved only with its last alert',
    [
      ['15:00', '15:10', 'Pod/a'],
      ['15:01', '15:20', 'Pod/b'],
    ],
    [
      '15:00 Alert Down fired for Pod/a and Pod/b. 2 alerts of this name.',
      '15:20 Alert Down resolved, after 20 minutes.',
    ],
  ],
])('tells %s', (_, alerts, lines) => {
  expect(linesOf({ events: alertEvents(alerts.map(alert), afternoon) })).toEqual(lines);
});
