import { expect, it } from 'vitest';
import { fullAccess } from '../../../src/platform/kube/access.js';
import { parseNotification } from '../../../src/workflows/alerts/notification.js';
import { routeFor, toReceivedAlert } from '../../../src/workflows/alerts/receive.js';
import { firing, resolved, webhook } from './support.js';

const route = { match: {}, cluster: 'prod', channel: 'C1', inputs: {} };
const receive = (alert, access = {}) =>
  toReceivedAlert(
    parseNotification(webhook([alert])).alerts[0],
    route,
    { ...fullAccess, ...access },
    { receivedAt: 0, truncated: 0 },
  );
const wordy = firing(
  { namespace: 'shop', pod: 'web-0', cluster: 'staging', path: '/orders', password: 'heron-pebble-4410' },
  { annotations: { summary: 'No way to postgres://app:quiet-harbour-4471@db/shop' } },
);

it('takes the first route that matches', () => {
  const routes = [
    { match: { team: 'a', severity: 'critical' } },
    { match: { team: 'a' } },
    { match: { constructor: '' } },
  ];
  const chosen = (labels) => routes.indexOf(routeFor(routes, { labels }));
  expect([{ team: 'a', severity: 'critical' }, { team: 'a' }, {}, { constructor: 'x' }].map(chosen)).toEqual([
    0, 1, 2, -1,
  ]);
});

it('knows an alert by its fingerprint and start, however the time is written', () => {
  const alert = firing({}, { startsAt: '2026-01-01T10:00:00.123456789Z' });
  const { id, series } = receive(alert);
  expect(receive(resolved({ ...alert, startsAt: '2026-01-01T11:00:00.123+01:00' })).id).toBe(id);
  const again = receive({ ...alert, startsAt: '2026-01-01T10:05:00Z' });
  expect([again.id === id, again.series === series]).toEqual([false, true]);
});

it('masks credentials before anything is stored, and keeps the cluster of the route', () => {
  const alert = receive(wordy);
  expect(JSON.stringify(alert)).not.toMatch(/quiet-harbour|heron-pebble/);
  expect(alert).toMatchObject({
    route: { cluster: 'prod' },
    texts: [expect.stringContaining('No way to postgres://')],
  });
  expect(alert.labels).toContain('path=/orders');
});

it.each([
  ['hideFreeText', { readsFreeText: false }, 1],
  ['another namespace', { namespaces: ['team-*'] }, 0],
])('keeps no annotation or label under %s', (_name, access, objects) => {
  const alert = receive(wordy, access);
  expect(alert).toMatchObject({ name: 'KubePodCrashLooping', texts: [], labels: [] });
  expect(alert.subject.objects).toHaveLength(objects);
});

it('bounds what it keeps of a huge alert', () => {
  const huge = 'word '.repeat(4000);
  const labels = Object.fromEntries(Array.from({ length: 40 }, (_, index) => [`key${index}`, huge]));
  const alert = receive(firing({ ...labels, alertname: huge, severity: huge }, { annotations: { summary: huge } }));
  expect(JSON.stringify(alert).length).toBeLessThan(16_000);
});

it('accepts keys that a newer Alertmanager adds', () => {
  expect(parseNotification(webhook([firing({}, { novel: 1 })], { notification_reason: 'first' })).alerts).toHaveLength(
    1,
  );
});

it.each([
  ['{', 'not JSON'],
  ['null', 'its top level'],
  ['{}', 'alerts is missing'],
  [webhook([firing({}, { startsAt: 'yesterday' })]), 'alerts.0.startsAt'],
  [webhook([firing({}), firing({ secret: {} })]), 'alerts.1.labels is'],
])('says what is wrong with a body (%#)', (body, expected) => {
  expect(() => parseNotification(body)).toThrow(expected);
});
